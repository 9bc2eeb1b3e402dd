import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Writes a self-signed certificate for `127.0.0.1` and `gate.example`, and its key. */
export function certificate(site) {
  const [cert, key] = [join(site.root, "cert.pem"), join(site.root, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test -addext";
  const names = "subjectAltName=IP:127.0.0.1,DNS:gate.example";
  execFileSync("openssl", [...request.split(" "), names, "-out", cert, "-keyout", key], { stdio: "ignore" });
  return { cert, key };
}
