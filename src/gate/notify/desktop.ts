import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { ADVICE, type Channel, detailsOf, inert, type Notice, titleOf } from "./notice.ts";
import { MissingProgram, type Program, runProgram } from "./program.ts";

const APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

// Windows shows a toast only for a registered program, so it goes out under PowerShell's own id.
const TOAST = [
  "$ErrorActionPreference = 'Stop'",
  "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)",
  "$texts = $xml.GetElementsByTagName('text')",
  "$null = $texts.Item(0).AppendChild($xml.CreateTextNode($env:NOTICE_TITLE))",
  "$null = $texts.Item(1).AppendChild($xml.CreateTextNode($env:NOTICE_BODY))",
  "$id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'",
  "$manager::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
].join("; ");

const NOBODY_LISTENS = /ServiceUnknown|NameHasNoOwner/;

/** This machine's desktop. Unless the policy insists on one, having none is no failure. */
export function desktopChannel(insisted: boolean): Channel | undefined {
  const { DISPLAY, WAYLAND_DISPLAY, GATELATCH_DESKTOP } = process.env;
  if (GATELATCH_DESKTOP === "off") return undefined;
  const expected = insisted || Boolean(DISPLAY || WAYLAND_DISPLAY) || ["darwin", "win32"].includes(process.platform);
  if (!expected && !sessionBus()) return undefined;
  return {
    name: "the desktop",
    identity: "desktop",
    send: (notice, signal) =>
      runProgram(desktopProgram(process.platform, notice), signal).catch((error) => {
        // A server has a session bus too.
        const isHeadless = error instanceof MissingProgram || NOBODY_LISTENS.test(messageOf(error));
        if (expected || !isHeadless) throw error;
      }),
  };
}

/** The script is always the same, and the text travels beside it. */
export function desktopProgram(platform: NodeJS.Platform, notice: Notice): Program {
  const [title, body] = [titleOf(notice), `${detailsOf(notice)}\n${ADVICE}`];
  if (platform === "darwin") {
    return { words: ["/usr/bin/osascript", ...APPLESCRIPT.flatMap((line) => ["-e", line]), "--", title, body] };
  }
  if (platform === "win32") {
    const shell = win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32/WindowsPowerShell/v1.0/powershell.exe");
    return {
      words: [shell, "-NoProfile", "-NonInteractive", "-Command", TOAST],
      env: { NOTICE_TITLE: title, NOTICE_BODY: body },
    };
  }
  // notify-send decodes backslash escapes in the body, where `\074` would become the `<` of a tag.
  const markup = inert(body).replaceAll("\\", "\\\\");
  const bus = sessionBus();
  return {
    words: ["notify-send", "--app-name=Gatelatch", "--icon=dialog-question", "--", title, markup],
    env: bus === undefined ? undefined : { DBUS_SESSION_BUS_ADDRESS: bus },
  };
}

/** Hosts start servers with a bare environment, so the bus is also sought where the user's session keeps it. */
function sessionBus(): string | undefined {
  const { DBUS_SESSION_BUS_ADDRESS, XDG_RUNTIME_DIR } = process.env;
  if (DBUS_SESSION_BUS_ADDRESS) return DBUS_SESSION_BUS_ADDRESS;
  const socket = join(XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`, "bus");
  return existsSync(socket) ? `unix:path=${socket.split("/").map(encodeURIComponent).join("/")}` : undefined;
}
