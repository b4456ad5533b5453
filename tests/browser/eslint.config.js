// Patterns are relative to the repository's root, from which `scripts/pages` runs ESLint.
import js from "@eslint/js";
import globals from "globals";

const MARKUP = "Users' text must stay text: build elements, and set textContent.";

export default [
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: MARKUP })),
      ],
    },
  },
  { files: ["tests/browser/**/*.js"], languageOptions: { globals: globals.node } },
];
