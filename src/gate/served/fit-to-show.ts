import { maskText } from "../../engine/secrets/mask.ts";
import { abridgeText } from "../abridge.ts";

/** A message that may quote a caller, with secrets masked and its length bounded. */
export function fitToShow(message: string): string {
  return abridgeText(maskText(message));
}
