/** A caller has no good token, or has one that does not reach what it asks for. */
export class AccessError extends Error {
  override name = "AccessError";
  readonly code: "unauthenticated" | "forbidden";

  constructor(code: AccessError["code"], message: string) {
    super(message);
    this.code = code;
  }
}
