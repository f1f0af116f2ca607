// Which programs print the files that they are given. Any other may take a secret file: that is what `--out` is for.
import { fitsAny } from "../../credentials/commands.js";
import { readOptions } from "./options.js";
import { printsFiles } from "./printers.js";
import { type Program, programTable } from "./program.js";
import { NOTHING, rearranged, textsOf, unknown } from "./value.js";
import { otherProgram } from "./wrappers.js";

const VIEWERS = `cat tac bat batcat ccat mcat lolcat pridecat blahaj uniq strings
  less more most moar moor ov pg lnav tspin multitail`;
const EDITORS = "view vi vim nvim ex ed nano pico emacs mg zile micro hx kak joe moe fresh hexedit";
const FILTERS = `nl pr fold fmt rev column paste join comm combine expand unexpand look ptx tsort ul colcrt pv ts
  m4 envsubst tbl eqn nroff groff troff man keep-header
  xxd od hexdump hd hexyl base32 basenc shar melt
  zcat bzcat xzcat lzcat lz4cat zstdcat zless zmore bzless bzmore xzless xzmore zstdless`;
const RENDERERS = "glow mdcat mdp treemd cmark rich chroma highlight w3m lynx links elinks";
const DATA_TOOLS = `fx jless jello ajson gron dasel xq xidel mlr xsv qsv csvtool tidy-viewer csv2tsv
  tsv-filter textql csvcut csvformat csvgrep csvjson csvlook csvsort csvstat in2csv`;
const COMPARERS = `diff diff3 colordiff icdiff wdiff dwdiff difft delta diffoscope vimdiff csv-diff
  zdiff bzdiff xzdiff`;
const COMPRESSORS = `gzip gunzip pigz unpigz bzip2 bunzip2 pbzip2 bzip3 xz unxz lzma lzip lzop lz4 zstd unzstd
  brotli compress uncompress`;
const FORMATTERS = "prettier shfmt clang-format autopep8 yapf xmlstarlet xmllint";
/** These print nothing of what is piped in. */
const SINKS = `wc cksum sum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum xxhsum
  cmp diffstat split csplit test [ true : pbcopy xclip xsel wl-copy ssh-add kubeseal age rage gpg gpg2
  mail mailx sendmail nc ncat mysql mariadb`;
const OUTPUT = "o output out-file";

const printsChanged: Program = (call) => unknown(rearranged(printsFiles(call).leaks));

/** Prints its files only with the words of one of these commands. */
function printsIf(...commands: string[]): Program {
  return (call) =>
    fitsAny(commands, textsOf(call.args)) ? printsChanged(call) : otherProgram(call);
}

/** With `-o`, what it would print goes to that file. */
function orWrites(print: Program): Program {
  return (call) => {
    const [file] = readOptions(call.args, OUTPUT).values(OUTPUT);
    const output = print(call);
    if (!file || file.text === "-") return output;
    call.shell.write(file, call.scope, output);
    return NOTHING;
  };
}

export const FILE_PRINTERS = programTable({
  [VIEWERS]: printsFiles,
  [`${EDITORS} ${FILTERS} ${RENDERERS} ${DATA_TOOLS}`]: printsChanged,
  "sort shuf": orWrites(printsFiles),
  "base64 iconv uconv sdiff pandoc pygmentize json5 uuencode": orWrites(printsChanged),
  [COMPARERS]: printsIf("!-[a-z]*q[a-z]*|--brief|--check-only"),
  // Given a file, they replace it. Given none, they are filters.
  [COMPRESSORS]: printsIf("-\\w*c\\w*|--(to-)?stdout|-", "!(?!\\d+$)[^-].*"),
  [FORMATTERS]: printsIf("!-[wicl]|--(write|in-?place|check|list|list-different|dry-run|noout)"),
  nkf: printsIf("!--overwrite|--in-place"),
  sd: printsIf("-p|--preview"),
  soffice: printsIf("--cat"),
  plutil: printsIf("-p|-"),
  [SINKS]: () => unknown(),
});
