// The second tap of a double tap must not press whatever the first one has brought under the finger.

const DOUBLE_TAP_MS = 500;

/** Drops a click that comes soon after another, where that one's control was, but lands on a different action. */
export function guardAgainstDoubleTaps() {
  /** @type {{ label: ?string, area: DOMRect, time: number } | undefined} */
  let first;

  /** @param {MouseEvent} event */
  function check(event) {
    // Keyboards and screen readers click without a pointer, and so cannot miss.
    if (event.detail === 0 || !(event.target instanceof Element)) return;
    const control = event.target.closest("button, a");
    if (!control) return;
    const isSecondTap = first && event.timeStamp - first.time < DOUBLE_TAP_MS && isInside(event, first.area);
    const label = control.ariaLabel ?? control.textContent;
    if (isSecondTap && label !== first?.label) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      first = { label, area: control.getBoundingClientRect(), time: event.timeStamp };
    }
  }

  addEventListener("click", check, { capture: true });
}

/**
 * @param {MouseEvent} event
 * @param {DOMRect} area
 */
function isInside({ clientX, clientY }, { left, right, top, bottom }) {
  return left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
}
