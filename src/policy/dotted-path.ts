// A role names a nested field as `files.path`. A dot inside a key is written `\.`, so that the two never look alike.

export function escapeDots(key: string): string {
  return key.includes(".") ? key.replaceAll(".", "\\.") : key;
}

export function keysOfPath(dotted: string): string[] {
  return dotted.split(/(?<!\\)\./).map((key) => key.replaceAll("\\.", "."));
}
