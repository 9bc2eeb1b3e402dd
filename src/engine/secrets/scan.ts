export interface Secret {
  start: number;
  end: number;
  detector: string;
}

const GITHUB_TOKEN = /\bgh[pousr]_[A-Za-z0-9]{36,255}/g;

/** Every recognised secret in the text, in order. */
export function findSecrets(text: string): Secret[] {
  return Array.from(text.matchAll(GITHUB_TOKEN), ({ index, 0: token }) => ({
    start: index,
    end: index + token.length,
    detector: "github-token",
  }));
}
