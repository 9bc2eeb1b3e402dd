/**
 * `secure` always passes. `plain` and `service` need `network.http`; servers also use `service` schemes to name their
 * own resources. `raw` sends bytes of the caller's choice to any port, and never passes.
 */
export type SchemeKind = "secure" | "plain" | "service" | "raw";

export interface Scheme {
  kind: SchemeKind;
  port: number | undefined;
}

const PORTS: Record<SchemeKind, Record<string, number | undefined>> = {
  secure: { https: 443, wss: 443, ssh: 22 },
  plain: {
    ...{ http: 80, ws: 80, git: 9418, svn: 3690, rsync: 873, smb: 445, rtsp: 554, rtmp: 1935, mqtt: 1883 },
    ...{ ftp: 21, ftps: 990, sftp: 22, scp: 22, tftp: 69, ldap: 389, ldaps: 636 },
    ...{ smtp: 25, smtps: 465, imap: 143, imaps: 993, pop3: 110, pop3s: 995 },
  },
  service: {
    ...{ postgres: 5432, postgresql: 5432, mysql: 3306, mariadb: 3306, mssql: 1433, sqlserver: 1433 },
    ...{ mongodb: 27_017, redis: 6379, rediss: 6379, amqp: 5672, amqps: 5671, nats: 4222, bolt: 7687 },
    ...{ socks4: 1080, socks5: 1080, socks5h: 1080, grpc: undefined, tcp: undefined, udp: undefined },
  },
  raw: { gopher: 70, gophers: 70, dict: 2628, telnet: 23 },
};

const KINDS = Object.keys(PORTS) as SchemeKind[];

/** A known network scheme, also as a part of one such as `git+https` or `postgresql+asyncpg`. */
export function networkScheme(name: string): Scheme | undefined {
  const kind = KINDS.find((candidate) => Object.hasOwn(PORTS[candidate], name));
  if (kind) return { kind, port: PORTS[kind][name] };
  const [first = "", second] = name.split("+", 2);
  if (second === undefined) return undefined;
  return /^(?:git|svn|hg)$/.test(first) ? networkScheme(second) : (networkScheme(first) ?? networkScheme(second));
}
