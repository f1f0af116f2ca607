export { isTable, listAt, textAt, valueAt } from "../settings.js";
