import { spawn } from "node:child_process";
import { PS_ARGUMENTS, TOOL_ENVIRONMENT } from "./table.ts";

/** Pids with their births. An empty birth has not been read yet, and matches any. */
export type Births = ReadonlyMap<number, string>;

export interface Watchdog {
  update(births: Births): void;
  dismiss(): Promise<void>;
}

// Both print the lines `pid parent leader birth`, as in table.ts.
const PROC_TABLE = `
  for folder in /proc/[0-9]*; do
    stat=
    while read -r line; do stat=$line; done <"$folder/stat"
    set -- \${stat##*) }
    [ "$stat" ] && echo "\${folder#/proc/} $2 $4 \${20}"
  done`;
const PS_TABLE = `
  ps ${PS_ARGUMENTS.join(" ")} | while read -r pid parent leader state date; do
    set -- $date
    echo "$pid $parent $leader $1_$2_$3_$4_$5"
  done`;

// Its input ends only when this process dies. `grow` is the census of posix.ts again, for a shell:
// it drops reused pids, then adds and freezes descendants until there are no more.
const SWEEP = `
known=$1 mark=$2
while read -r line; do known=$line; done

grow() {
  [ "$mark" ] && for file in $(grep -lF "$mark=" /proc/[0-9]*/environ); do
    pid=\${file#/proc/}
    known="$known \${pid%/*}:"
  done
  rows=$(table) ours=' ' alive=
  for entry in $known; do ours="$ours\${entry%%:*} "; done
  while read -r pid parent leader birth; do
    case $ours in *" $pid "*)
      case " $known " in *" $pid:$birth "* | *" $pid: "*) ;; *) ours="\${ours%% $pid *} \${ours#* $pid }" ;; esac
    esac
  done <<END
$rows
END
  grew=
  while read -r pid parent leader birth; do
    case $ours in
      *" $pid "*) ;;
      *" $parent "* | *" $leader "*) ours="$ours$pid " known="$known $pid:$birth" grew=yes ;;
      *) continue ;;
    esac
    alive="$alive $pid"
  done <<END
$rows
END
  [ "$alive" ] || exit 0
  kill -s STOP $alive
}
freeze() {
  grow
  for round in 1 2 3 4 5 6 7 8; do grow; [ "$grew" ] || break; done
}

freeze
kill -s TERM $alive
kill -s CONT $alive
sleep 0.3
freeze
kill -s KILL $alive`;

/** Starts a shell that stops the tree if this process dies with no chance to, as by SIGKILL. */
export function startWatchdog(births: Births, table: "proc" | "ps", mark = ""): Watchdog {
  let told = spell(births);
  const script = `table() {${table === "proc" ? PROC_TABLE : PS_TABLE}\n}${SWEEP}`;
  const shell = spawn("/bin/sh", ["-c", script, "gatelatch-watchdog", told, mark], {
    stdio: ["pipe", "ignore", "ignore"],
    env: TOOL_ENVIRONMENT,
    cwd: "/",
    detached: true, // Out of reach of whatever kills this process's group.
  });
  // An image with no shell loses only this last line of defence.
  const ended = new Promise((resolve) => shell.on("exit", resolve).on("error", resolve));
  shell.stdin?.on("error", () => {});

  return {
    update(latest) {
      const line = spell(latest);
      if (line !== told) shell.stdin?.write(`${line}\n`);
      told = line;
    },
    async dismiss() {
      if (shell.pid !== undefined) shell.kill("SIGKILL");
      await ended;
    },
  };
}

function spell(births: Births): string {
  return [...births].map(([pid, birth]) => `${pid}:${birth}`).join(" ");
}
