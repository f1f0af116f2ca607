/** The list of calls is a safety rating of this category. Gemini CLI neither acts on ratings nor sends them back. */
export const CALLS_RATING = "warden-calls";
