export { differences } from "../stores/annotations.js";
