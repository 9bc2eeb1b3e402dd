import * as v from "valibot";
import { PERIODS, RENEWALS } from "../../base/call.ts";
import { CODES, type Code, VERDICTS } from "../../base/decision.ts";
import { DURATION, DURATION_HINT } from "../../base/duration.ts";
import { LABELS } from "../../base/labels.ts";
import { ROLES } from "../data.ts";
import { choices } from "./wording.ts";

// A message here is the advice that follows "`mode` cannot be `x`." Nothing here transforms its input.

const about = <S extends v.GenericSchema>(description: string, schema: S) => v.pipe(schema, v.description(description));
const setting = <S extends v.GenericSchema>(description: string, schema: S) => v.optional(about(description, schema));
/** A map or list, which may be left empty, as it is when all of its lines are commented out. */
const section = <S extends v.GenericSchema>(description: string, schema: S) => setting(description, v.nullable(schema));
const listOf = <S extends v.GenericSchema>(item: S) => v.union([v.array(item), item]);
const mapOf = <S extends v.GenericSchema>(value: S) => v.record(v.string(), value);

const text = v.pipe(v.string(), v.nonEmpty("Fill it in, or remove it."));
const texts = listOf(text);
const verdict = v.picklist(VERDICTS);
// Programs that follow YAML 1.1 save `off` as `false`.
const secrets = v.union([v.picklist(["deny", "ask", "off"]), v.literal(false)]);
const onOrOff = v.union([v.picklist(["on", "off"]), v.boolean()], "Use `on` or `off`.");
const role = v.picklist(ROLES);
const amount = v.union([v.number(), text]);
const USE_DURATION = `Use ${DURATION_HINT}.`;
const duration = v.union([v.pipe(v.string(), v.regex(DURATION, USE_DURATION)), v.literal(0)], USE_DURATION);
const USE_COUNT = "Use a whole number, 1 or more.";

const argument = v.union(
  [
    role,
    v.looseObject({
      role: setting("What the value is, and so which checks it gets.", role),
      optional: setting("The argument may be absent.", v.boolean()),
    }),
  ],
  `Use a role (${choices(role.options)}), or a JSON Schema such as \`{ type: integer }\`.`,
);

const condition = v.strictObject({
  when: about("A CEL condition, such as `args.amount > 5000`. One that fails to evaluate denies the call.", text),
  action: about(
    "What happens when it holds.",
    v.picklist(["ask", "deny"], "A rule can only tighten: use `ask` or `deny`."),
  ),
  message: setting("Shown to the agent and to the person who approves.", text),
});

const milestone = v.union([
  text,
  v.strictObject({
    tool: setting("A tool, as NAME or SERVER/NAME.", text),
    shell: setting("A program and its leading words.", text),
  }),
]);

const observer = v.union([
  text,
  v.strictObject({
    tool: about("A tool of the same server that the policy allows and marks `readonly`.", text),
    args: section("Its arguments.", v.looseObject({})),
  }),
]);

const tool = v.strictObject({
  action: setting("The verdict. Without it, this entry only adds constraints.", verdict),
  readonly: setting("Paths recognised in its arguments count as read, not written.", v.boolean()),
  recursive: setting("It may move, delete or search everything inside a folder that it is given.", v.boolean()),
  secrets: setting("What a secret in its arguments does, in place of the policy's `secrets`.", secrets),
  detectors: section("What single detectors' finds do, in place of `secrets`, such as `jwt: off`.", mapOf(secrets)),
  scheme: setting("What the tool puts before a URL that has no scheme. Default: http.", v.picklist(["https", "http"])),
  loopback: setting(
    "`ask` puts a loopback destination to a person in place of refusing it.",
    v.picklist(["ask", "deny"]),
  ),
  roles: section("Roles for single fields, by name or dotted path. Other fields stay permitted.", mapOf(role)),
  args: section(
    "Every argument that it may take, each with a role or a JSON Schema. Others are refused.",
    mapOf(argument),
  ),
  rules: section("Conditions that make a call ask or be denied.", listOf(condition)),
  spend: section("What each call takes from each budget: a number, or CEL such as `args.amount`.", mapOf(amount)),
  labels: section(
    "What its results hold (`private`, `untrusted`), and whether it is a way out (`outbound`).",
    listOf(v.picklist(LABELS)),
  ),
  after: section(
    "Tools, or commands as `{ shell: npm test }`, that must each have succeeded first.",
    listOf(milestone),
  ),
  unmasked: section("Fields of its results, by name, in which secrets are not masked.", texts),
  observe: setting(
    "A read-only tool whose result an approval covers. It is read again just before dispatch.",
    observer,
  ),
});

const call = {
  tool: setting("The tool's name.", text),
  name: setting("Another way to write `tool`.", text),
  args: section("The call's arguments.", v.looseObject({})),
  arguments: section("Another way to write `args`.", v.looseObject({})),
  server: setting("The server's name.", text),
  cwd: setting("The folder in which the tool resolves relative paths.", text),
};

const example = v.strictObject({
  ...call,
  call: setting("The call, if its parts are not written beside `expect`.", v.strictObject(call)),
  expect: setting("The verdict that the call must get.", verdict),
  verdict: setting("Another way to write `expect`.", verdict),
  codes: section("Violation codes that the decision must hold.", listOf(v.picklist(Object.keys(CODES) as Code[]))),
});

const secretSource = v.strictObject(
  {
    env: setting("The variable that holds it. Its name starts with GATELATCH_WEBHOOK_.", text),
    file: setting("The file that holds it, which no tool may then read or change.", text),
  },
  "Keep it out of the policy: use `{ file: PATH }`, or `{ env: GATELATCH_WEBHOOK_NAME }`.",
);

const notify = v.strictObject({
  desktop: setting("Raise a desktop notification. Default: wherever there is a desktop.", v.boolean()),
  webhook: setting(
    "Post a Slack-compatible message.",
    v.strictObject(
      {
        url: about("Where its HTTPS URL is kept.", secretSource),
        secret: setting("Where its Standard Webhooks signing secret is kept.", secretSource),
      },
      "Keep the URL out of the policy: use `{ url: { file: PATH } }`, or `{ url: { env: GATELATCH_WEBHOOK_URL } }`.",
    ),
  ),
  command: setting(
    "A program and its arguments. It gets the notice as JSON on stdin, and runs in this file's folder.",
    v.array(v.union([v.string(), v.number()]), "No shell is used, so give a list, as in `[./notify.sh, --loud]`."),
  ),
});

const USE_VERSION = "This release reads `version: 1`.";

/** The shape of a policy file. It checks files, and the JSON Schema for editors is generated from it. */
export const policyFile = v.strictObject({
  $schema: setting("Where an editor finds this schema.", v.string()),
  version: about("The format's version.", v.union([v.literal(1), v.literal("1")], USE_VERSION)),
  extends: section(
    "Built-in presets, or other policy files relative to this one.",
    listOf(
      v.union([
        text,
        v.strictObject({
          preset: about("A built-in preset.", text),
          server: setting("The one server that the preset applies to.", text),
          labels: setting("`off` leaves out the preset's labels. Default: on.", onOrOff),
        }),
      ]),
    ),
  ),
  mode: setting("`observe` only records what `enforce` would have done.", v.picklist(["enforce", "observe"])),
  default: setting(
    "The verdict for a tool that `tools` does not name. Default: deny.",
    v.picklist(["deny", "ask"], 'Use `deny` or `ask`. To allow every tool, put `"*": allow` under `tools`.'),
  ),
  tools: section("Entries by NAME or SERVER/NAME, where * is a wildcard.", mapOf(v.union([verdict, tool]))),
  paths: section(
    "Which files tools may use. Relative entries start at this file's folder.",
    v.strictObject({
      read: section("Folders and files that may be read.", texts),
      write: section("Folders and files that may be written, and read.", texts),
      deny: section("Paths and globs that may be neither read nor written.", texts),
      ask: section("Paths and globs that may be written only with a person's approval.", texts),
      private: section("Paths and globs whose content is private.", texts),
      untrusted: section("Paths and globs whose content strangers may have written.", texts),
      outbound: section("Paths and globs that others can read, so that writing there is a way out.", texts),
      outside: setting("What a read outside `read` and `write` gets. Default: deny.", v.picklist(["ask", "deny"])),
      unrooted: setting(
        "What a write gets if there is no `read` or `write`. Default: allow.",
        v.picklist(["allow", "ask"]),
      ),
      base: setting("Where tools resolve relative paths, if a call has no cwd.", text),
    }),
  ),
  network: section(
    "Which destinations tools may be sent to.",
    v.strictObject({
      allow: section("The only hosts permitted. Default: any public host.", texts),
      deny: section("Hosts that are always refused.", texts),
      private: section("Hosts or CIDR ranges that may be non-public.", texts),
      http: section("Hosts that may use plain HTTP.", texts),
      synthetic: section("Address ranges that a VPN's resolver hands out for public names.", texts),
    }),
  ),
  shell: section(
    "Which commands may run, in fields with the role `shell`. The strictest entry that matches wins.",
    v.strictObject({
      default: setting("The verdict for a command that nothing else covers. Default: ask.", verdict),
      allow: section("Programs with their leading words. Further arguments are covered.", texts),
      ask: section("Commands that need a person. An option matches anywhere, in any known spelling.", texts),
      deny: section("Commands that are refused. An option matches anywhere, in any known spelling.", texts),
      labels: section(
        "Commands that take part in flows.",
        v.strictObject({
          private: section("Commands that print private data.", texts),
          untrusted: section("Commands that print what strangers may have written.", texts),
          outbound: section("Commands that are a way out.", texts),
        }),
      ),
      after: section(
        "For a command, the commands, or tools as `{ tool: run_tests }`, that must each have succeeded first.",
        mapOf(listOf(milestone)),
      ),
      routine: setting("Known programs that only read and edit the files that they are given pass.", v.boolean()),
      loopback: setting(
        "`ask` puts a loopback destination to a person in place of refusing it.",
        v.picklist(["ask", "deny"]),
      ),
    }),
  ),
  secrets: setting("What a secret in a call's arguments does. Default: deny.", secrets),
  pins: setting("Whether servers' tools are held to their definitions at first sight. Default: on.", onOrOff),
  results: setting(
    "Whether secrets in what tools return are masked. Default: mask.",
    v.union([v.picklist(["mask", "off"]), v.literal(false)]),
  ),
  flows: setting(
    "What an outbound call gets once private and untrusted material have both been taken in. Default: ask.",
    v.union([v.picklist(["ask", "deny", "off"]), v.literal(false)]),
  ),
  budgets: section(
    "Named limits that tools spend from.",
    mapOf(
      v.strictObject({
        limit: about("The most that may be spent, in plain digits.", amount),
        per: about("A run, or a rolling period.", v.picklist(PERIODS)),
      }),
    ),
  ),
  run: section(
    "How long a run lasts.",
    v.strictObject({
      lease: setting("How long a run may stay idle. Default: no limit.", duration),
      renew: setting(
        "What renews the lease: any call, or only a supervisor's heartbeats. Default: activity.",
        v.picklist(RENEWALS),
      ),
      deadline: setting("How long a run may last in all. Default: no limit.", duration),
      halt: section(
        "When repeated refusals pause the run, or `off`.",
        v.union(
          [
            v.strictObject({
              denials: setting(
                "Refusals of one tool in a row. Default: 10.",
                v.pipe(v.number(), v.integer(USE_COUNT), v.minValue(1, USE_COUNT)),
              ),
            }),
            v.literal("off"),
            v.literal(false),
          ],
          "Use `off`, or a map such as `{ denials: 10 }`.",
        ),
      ),
    }),
  ),
  approvals: section(
    "How calls wait for a person.",
    v.strictObject({
      wait: setting("How long a call is held for an answer. Default: 45s.", duration),
      expires: setting("How long a request or its approval lasts. Default: 15m.", duration),
    }),
  ),
  notify: section("Who is told when a call starts waiting for a person.", notify),
  examples: section("Calls and the verdicts that they must get, run by `gatelatch test`.", listOf(example)),
});

export type PolicyFile = v.InferInput<typeof policyFile>;
export type ToolEntry = v.InferInput<typeof tool> | v.InferInput<typeof verdict>;
export type MilestoneEntry = v.InferInput<typeof milestone>;
export type ObserverEntry = v.InferInput<typeof observer>;
export type ArgumentEntry = v.InferInput<typeof argument>;
export type ExampleEntry = v.InferInput<typeof example>;
