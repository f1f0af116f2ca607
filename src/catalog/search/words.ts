// How search and the novelty gate both split a text into words and stems.
import { stemmer } from "stemmer";
import { isServed, type Lane } from "../../model/catalog/catalog.js";

const set = (list: string): Set<string> => new Set(list.split(" "));

const FILLER = set(
  "a about against all an and any are as at be by can do for from get how i in into is it its me much my need " +
    "needs of on or our s should so some that the their this to us use used uses using want we what where which with you your",
);

/** Stems that nearly every lane could have, and so do not tell lanes apart. */
const GENERIC = set(
  "access account api auth connect credenti id kei login pass password pwd secret token url user usernam",
);

/** Common abbreviations. */
const LONG_FORMS = new Map(
  Object.entries({
    cert: "certificate",
    config: "configuration",
    creds: "credential",
    db: "database",
    dev: "development",
    docs: "documentation",
    gh: "github",
    k8s: "kubernetes",
    mail: "email",
    pg: "postgres",
    postgresql: "postgres",
    prod: "production",
    repo: "repository",
    ssl: "tls",
  }),
);

/** Lower-case words without accents. Scripts that use no spaces give one word for each character. */
export function wordsOf(text: string): string[] {
  const lower = text.toLowerCase();
  // Compiling the Unicode classes takes longer than splitting a whole ASCII catalog.
  if (/^[ -~]*$/.test(lower)) return lower.match(/[a-z0-9]+/g) ?? [];
  const spaced = lower
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize()
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ");
  return spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

export function longForm(word: string): string {
  return LONG_FORMS.get(word) ?? word;
}

const terms = new Map<string, string>();

/** What the forms of a word have in common. Empty for a word that says nothing. */
export function termOf(word: string): string {
  let term = terms.get(word);
  if (term === undefined) {
    const full = longForm(word).replace(/(?<=\w{3})is(?=(e[ds]?|ing|ations?)$)/, "iz");
    term = FILLER.has(word) ? "" : stemmer(full);
    terms.set(word, term);
  }
  return term;
}

export function isGeneric(term: string): boolean {
  return GENERIC.has(term);
}

export function variableNames(lane: Lane): string[] {
  return isServed(lane) ? Object.keys({ ...lane.env, ...lane.files }) : [];
}
