import { foldName } from "../../base/text.ts";
import { remember } from "../remember.ts";

/** What a field's name says about its value. */
export interface FieldName {
  /** `maybe`: a path in some tools, and a city or a language in others. `route`: usually part of a URL. */
  holds: "path" | "maybe" | "route" | "content" | "unknown";
  /** Its part in a move or copy, or that it is a folder in which other fields' paths may start. */
  part: "source" | "destination" | "folder" | undefined;
  /** It says where the tool works, and not what it works on. */
  isWorkplace: boolean;
  /** The name is itself spelt like a path, as in `{ "src/a.ts": "…" }`. */
  isPath: boolean;
}

/** What a tool's name says about its paths. */
export interface ToolName {
  /** Its `source`, `output` and the like are files. */
  usesFiles: boolean;
  /** So are its `from` and `to`. */
  transfersFiles: boolean;
  /** It moves, deletes or packs a folder whole. */
  takesContents: boolean;
  /** It only makes or lists folders, even when told to be `recursive`. */
  leavesContents: boolean;
  isWeb: boolean;
}

const anyWord = (words: string) => new RegExp(`(?:^| )(?:${words.trim().split(/\s+/).join("|")})(?: |$)`);
const lastWord = (words: string) => new RegExp(`(?:^| )(?:${words.trim().split(/\s+/).join("|")})s?$`);

const PATH =
  /(?:(?:path|file|dir|directory|folder)(?:name|list|location)?s?|directories|cwd|(?:project|workspace)root)$/;
const PATH_PHRASE = /^(?:path|file|dir|directory|folder)s? (?:to|from|in|out|old|new|src|dst|dest|a|b)(?: |$)/;
const NOT_PATH = /(?:profile|redir|nadir|percentile)s?$/;
const ROUTE = lastWord(`url href endpoint route pointer topic channel (?:url|api|http|request|route|json|jmes|x)\\s?path
  (?:endpoint|cookie|field|property|attribute|category|node|svg)\\spath`);
const CONTENT = lastWord(`content text body message msg description title summary comment note prompt query q pattern
  regex regexp search replace replacement string str code command cmd sql html markdown diff patch expression question
  answer reason subject caption label snippet keyword term selector separator delimiter thought observation instruction`);
const LEFT_OUT = /^(?:exclude|ignore|skip)d?(?: |$)/;
const MAYBE = lastWord(`source src destination dest dst target output out input root attachment workspace glob
  save\\s(?:as|to) output\\sto`);
const SOURCE = anyWord("sources? srcs? from old");
const DESTINATION = anyWord("destination dest dst target new");
const TO = /^to(?: |$)| to$/;
const FOLDER = /(?:dir|directory|folder|cwd|root|(?:repo|repository|project|workspace|base)path)$/;
const WORKPLACE = /^(?:cwd|work(?:ing)?dir(?:ectory)?|(?:repo|repository|project|workspace)(?:path|dir|root))$/;

const FILE_NOUN = anyWord("files? filesystem fs dirs? directory directories folders? paths?");
const TRANSFER = "move mv rename copy cp link symlink ln";
const REMOVAL = "delete del remove rm rmdir rmtree erase trash unlink purge destroy wipe shred";
const TRANSFERS = anyWord(TRANSFER);
const FILE_VERB = anyWord(`${TRANSFER} ${REMOVAL} read write edit append save create open`);
const LONE_TRANSFER = /^(?:move|mv|copy|cp|ln|rsync)$/;
const TAKES_CONTENTS = anyWord(`${REMOVAL} move mv rename copy cp copytree rsync zip tar archive compress empty`);
const WITHIN_FILES = anyWord(
  "symbol lines? text imports? dependency dependencies packages? branch tag remote comments?",
);
const LEAVES_CONTENTS = anyWord("create make mkdir mkdirs ensure list ls tree watch");
const WEB = anyWord("http https api rest request graphql route endpoint navigate");

const EXTENSIONS = `txt md mdx rst log csv tsv json jsonl ndjson yaml yml toml ini cfg conf env xml html htm css scss js
  mjs cjs jsx ts tsx vue svelte py ipynb rb go rs java kt swift c h cc cpp hpp cs php lua sh bash zsh ps1 bat sql db sqlite
  sqlite3 lock tf pem key crt p12 pfx pdf doc docx xls xlsx ppt pptx png jpg jpeg gif svg webp mp3 mp4 wav webm zip tar gz
  tgz bz2 xz 7z bin exe dll bak tmp parquet har`;
const EXTENSION = new Set(EXTENSIONS.split(/\s+/));
const LONGEST_EXTENSION = 7;

/** Whether text ends as the name of a common kind of file does. */
export function hasExtension(text: string): boolean {
  for (let dot = text.length - 2; dot > 0 && dot >= text.length - 1 - LONGEST_EXTENSION; dot--) {
    if (text[dot] === ".") return EXTENSION.has(text.slice(dot + 1).toLowerCase());
  }
  return false;
}

/** `outputFile2`, `output_file` and `OUTPUT-FILE` all give `output file`. */
function wordsOf(name: string): string {
  const spaced = name.normalize("NFKC").replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  return (spaced.toLowerCase().match(/[a-z]+/g) ?? []).join(" ");
}

const MAX_NAME = 128;

/** Calls repeat a few names, so each is read once. An agent chooses them, so a long one is read by its ends. */
function nameReader<T>(read: (name: string) => T): (name: string) => T {
  const known = remember(read);
  return (name) => known(name.length > MAX_NAME ? `${name.slice(0, MAX_NAME / 2)} ${name.slice(-MAX_NAME / 2)}` : name);
}

export const fieldName = nameReader((name): FieldName => {
  if (/[/\\]|^[.~]/.test(name) || (hasExtension(name) && !name.endsWith(".key"))) {
    return { holds: "unknown", part: undefined, isWorkplace: false, isPath: true };
  }
  const words = wordsOf(name);
  // Some servers match keys in any case, so `pAtH` must count although it splits into other words.
  const joined = foldName(name).replace(/[^a-z]/g, "");
  let holds: FieldName["holds"] | undefined;
  return {
    // Its patterns take a millisecond to compile, and a field that has a role needs none of them.
    get holds() {
      holds ??= holdsOf(words, joined);
      return holds;
    },
    part: partOf(`${words} ${joined}`, words, joined),
    isWorkplace: WORKPLACE.test(joined),
    isPath: false,
  };
});

function holdsOf(words: string, joined: string): FieldName["holds"] {
  if (LEFT_OUT.test(words)) return "content";
  if (ROUTE.test(words)) return "route";
  if ((PATH.test(joined) && !NOT_PATH.test(joined)) || PATH_PHRASE.test(words)) return "path";
  if (MAYBE.test(words) || MAYBE.test(joined)) return "maybe";
  return CONTENT.test(words) ? "content" : "unknown";
}

function partOf(spellings: string, words: string, joined: string): FieldName["part"] {
  if (SOURCE.test(spellings) || /^(?:old|src|source)(?:path|name|file)$/.test(joined)) return "source";
  if (DESTINATION.test(spellings) || TO.test(words) || /^(?:new|dest|dst)(?:path|name|file)$/.test(joined)) {
    return "destination";
  }
  return FOLDER.test(joined) ? "folder" : undefined;
}

export const toolName = nameReader((name): ToolName => {
  const words = wordsOf(name);
  const namesFiles = FILE_NOUN.test(words);
  const transfersFiles = (namesFiles && TRANSFERS.test(words)) || LONE_TRANSFER.test(words);
  const takesContents = TAKES_CONTENTS.test(words) && !WITHIN_FILES.test(words);
  return {
    usesFiles: transfersFiles || (namesFiles && FILE_VERB.test(words)),
    transfersFiles,
    takesContents,
    leavesContents: !takesContents && LEAVES_CONTENTS.test(words),
    isWeb: !namesFiles && WEB.test(words),
  };
});

/** Whether a word such as an `action` field's value asks for a move or a deletion. */
export function isSweepingVerb(word: string): boolean {
  return toolName(word).takesContents;
}
