import { expect } from "vitest";
import { EXPIRES, GRANT, LEASE, RUN_LIMIT, SHARED_LIMIT, WINDOW } from "./terms.ts";

const FROM = { approve: ["pending"], reject: ["pending", "approved"], revoke: ["pending", "approved", "rejected"] };

/** The rules as the manual gives them, one record at a time and in one process. It shares no code with the ledger. */
export class Model {
  gate = {};
  runs = new Map();
  names = new Map();
  requests = new Map();
  grants = new Map();
  spends = [];

  /** Fails unless the record is what the rules give, and says what kind of event it was. */
  apply(record) {
    const [run, now] = [this.runs.get(record.chain), Date.parse(record.at)];
    if (record.kind === "decision") return this.decide(run, record, now);
    if (record.kind === "start") return this.start(record, now);
    const target = record.request ?? record.grant ?? run?.name;
    if (run && !["limit", "end"].includes(record.kind) && !(record.kind === "revoke" && this.grants.has(target))) {
      expect(this.permits(record.kind, target, now), "the act is permitted").toBe(true);
    }
    this.act(run, record, now);
    return record.kind;
  }

  permits(kind, target, now) {
    if (kind in FROM) {
      if (kind === "revoke" && now < this.grants.get(target)?.expiresAt) return true;
      const request = this.requests.get(target);
      return FROM[kind].includes(request?.state) && now < request.expiresAt && !this.deathOf(request.run, now);
    }
    const run = this.names.get(target);
    if (kind === "kill" || !run) return true;
    if (kind === "restart")
      return Boolean(this.deathOf(run, now)) && !this.deathOf(this.names.get(run.parent?.name), now);
    return !this.deathOf(run, now) && (kind !== "unclip" || run.isClipped);
  }

  start({ chain, run: name, parent, restarts, lease }, now) {
    expect(restarts).toBe(this.names.get(name)?.id);
    if (restarts) expect(this.permits("restart", name, now), "the name is free").toBe(true);
    const run = { id: chain, name, parent: this.names.get(parent), spent: 0, renewedAt: lease && now };
    this.runs.set(chain, run);
    this.names.set(name, run);
    return restarts ? "restart" : "start";
  }

  act(run, { kind, request: id, grant }, now) {
    const request = this.requests.get(id);
    if (kind === "limit") run.renewedAt = now;
    if (kind === "end") expect(this.hasIdled(run, now), "the lease has run out").toBe(true);
    if (kind === "end") run.ended = "lease_expired";
    if (kind === "kill") this.kill(run);
    if (kind === "pause") (run ?? this.gate).pausedAt ??= now;
    if (kind === "resume") this.resume(run, now);
    if (kind === "clip" || kind === "unclip") run.isClipped = kind === "clip";
    if (kind === "approve") request.state = grant ? "spent" : "approved";
    if (kind === "approve" && grant) this.grants.set(grant, { run, expiresAt: now + GRANT });
    if (kind === "reject") Object.assign(request, { state: "rejected", expiresAt: now + EXPIRES });
    if (kind === "revoke" && grant) this.grants.delete(grant);
    if (kind === "revoke" && !grant) request.state = "revoked";
  }

  kill(run) {
    run.ended = "killed";
    for (const [id, grant] of this.grants) if (lineageOf(grant.run).includes(run)) this.grants.delete(id);
  }

  resume(run, now) {
    const owner = run ?? this.gate;
    if (owner.pausedAt === undefined) return;
    const living = [...this.runs.values()].filter((each) => !this.deathOf(each, now));
    for (const each of living) if (!run || lineageOf(each).includes(run)) each.renewedAt &&= now;
    owner.pausedAt = undefined;
  }

  decide(run, record, now) {
    const { tool, args, verdict, violations } = record;
    const call = JSON.stringify([tool, args]);
    const request = [...this.requests.values()].findLast((each) => each.run === run && each.call === call);
    const open = now < request?.expiresAt && !["spent", "revoked"].includes(request.state) ? request : undefined;
    const event = this.obstacleTo(run, record, now) ?? this.answerTo(run, tool, open, now);
    const expected = event.startsWith("allow") ? "allow" : event === "needs_human" ? "ask" : "deny";
    expect(verdict, event).toBe(expected);
    if (verdict !== "allow") expect(violations.map(({ code }) => code)).toContain(event);
    if (verdict === "deny") return event;

    for (const each of lineageOf(run)) each.renewedAt &&= now;
    if (open && event !== "allow by grant") expect(record.request).toBe(open.id);
    if (verdict === "ask" && !open) {
      const { request: id } = record;
      this.requests.set(id, { id, run, call, state: "pending", expiresAt: now + EXPIRES });
    }
    if (verdict === "allow" && open) open.state = "spent";
    if (verdict === "allow" && args.amount) {
      this.spends.push({ at: now, amount: args.amount });
      for (const each of lineageOf(run)) each.spent += args.amount;
    }
    return event;
  }

  obstacleTo(run, { tool, args: { amount } }, now) {
    const lineage = lineageOf(run);
    const stop = this.deathOf(run, now) ?? (this.pausedSince(run) < Number.POSITIVE_INFINITY ? "paused" : undefined);
    if (stop) return stop;
    if (tool === "drop" || (tool === "read" && lineage.some(({ isClipped }) => isClipped))) return "purpose_exceeded";
    this.spends = this.spends.filter(({ at }) => at > now - 2 * WINDOW);
    const lately = this.spends.reduce((sum, spend) => sum + (spend.at > now - WINDOW ? spend.amount : 0), 0);
    const isOver = lately + amount > SHARED_LIMIT || lineage.some(({ spent }) => spent + amount > RUN_LIMIT);
    return isOver ? "budget_exceeded" : undefined;
  }

  answerTo(run, tool, open, now) {
    if (tool === "read" || tool === "pay") return "allow";
    if (open?.state === "rejected") return "rejected";
    if (open?.state === "approved") return "allow by approval";
    const isGranted = [...this.grants.values()].some((grant) => grant.run === run && now < grant.expiresAt);
    return tool === "deploy" && isGranted ? "allow by grant" : "needs_human";
  }

  deathOf(run, now) {
    if (!run) return undefined;
    return this.deathOf(run.parent, now) ?? run.ended ?? (this.hasIdled(run, now) ? "lease_expired" : undefined);
  }

  hasIdled(run, now) {
    return Math.min(now, this.pausedSince(run)) >= run.renewedAt + LEASE;
  }

  pausedSince(run) {
    return Math.min(...[this.gate, ...lineageOf(run)].flatMap(({ pausedAt }) => pausedAt ?? []));
  }
}

const lineageOf = (run) => (run ? [run, ...lineageOf(run.parent)] : []);
