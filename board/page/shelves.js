// Where the board keeps games and lessons.
import { Shelf } from "./storage.js";

const PREFIX = "opposition-board-1:";

export const allTabs = new Shelf("localStorage", PREFIX);
export const thisTab = new Shelf("sessionStorage", PREFIX);
