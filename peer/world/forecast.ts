/**
 * The acts that are known and not final: this node's from the call, and the others' from a hop later. What users are
 * shown is the final tables with these run on top, so an act that does not come true is taken back by being forgotten.
 */
import { type Act, idOf, type Operation } from '../../protocol/world.js'

/** Of one topic. Those past it show when their turn comes. */
const MAX_PREDICTED = 256
/** Of others' acts that the arbiter has yet to order. */
const MAX_UNORDERED = 16_384
/** By then its sender has been cut off from the arbiter. */
const EXPIRES_MS = 30_000

/** What an act may change: the transactions, or `c` and a claim's key, or `o` and an object's. */
export const TRANSACTIONS = 't'

interface Expected {
  act: Act
  /** Its place in the log, or `Infinity`. */
  index: number
  /** `Infinity` for this node's own. */
  readonly seenAtMs: number
}

export function topicsOf(operation: Operation): string[] {
  if (operation.op === 'transact') return [TRANSACTIONS]
  if (!('key' in operation)) return []
  if (operation.op === 'claim' && operation.transact) return [`c${operation.key}`, TRANSACTIONS]
  return [(operation.op === 'claim' || operation.op === 'free' ? 'c' : 'o') + operation.key]
}

/**
 * Whether an act that is known goes before a new one that the arbiter has yet to order. Mostly the one asked for first does.
 * But that is only a guess, and a guess must not overturn what is on the screen: the log might turn it back.
 */
function staysBefore(known: Expected, added: Expected, topic: string): boolean {
  if (known.index < Infinity || known.act.from === added.act.from) return true
  const { op } = added.act.operation
  if (topic !== TRANSACTIONS && op === known.act.operation.op && (op === 'claim' || op === 'add')) return true
  // Of two changes to an object the last shows, so this node's own stays last.
  if (topic.startsWith('o') && op !== 'add' && (known.seenAtMs === Infinity || added.seenAtMs === Infinity))
    return added.seenAtMs === Infinity || known.act.operation.op === 'add'
  return known.act.askedMs <= added.act.askedMs
}

export class Forecast {
  private readonly byId = new Map<string, Expected>()
  /** In the order of the log, and then as `staysBefore` guesses. */
  private readonly byTopic = new Map<string, Expected[]>()
  private changed = new Set<string>()

  get size(): number {
    return this.byId.size
  }

  add(act: Act, index: number, isOwn: boolean, localMs: number): void {
    const topics = topicsOf(act.operation)
    const isRepeat = this.byId.has(idOf(act)) || (!isOwn && this.size > MAX_UNORDERED)
    if (topics.length === 0 || (index === Infinity && isRepeat)) return
    this.delete(act)
    const expected = { act, index, seenAtMs: isOwn ? Infinity : localMs }
    this.byId.set(idOf(act), expected)
    for (const topic of topics) {
      const list = this.byTopic.get(topic) ?? []
      const place =
        index === Infinity
          ? list.findLastIndex((other) => staysBefore(other, expected, topic)) + 1
          : list.findIndex((other) => other.index > index)
      list.splice(place < 0 ? list.length : place, 0, expected)
      this.byTopic.set(topic, list)
      this.changed.add(topic)
    }
  }

  delete(act: Pick<Act, 'from' | 'serial'>): void {
    const expected = this.byId.get(idOf(act))
    if (!expected) return
    this.byId.delete(idOf(act))
    for (const topic of topicsOf(expected.act.operation)) {
      const list = this.byTopic.get(topic) ?? []
      list.splice(list.indexOf(expected), 1)
      if (list.length === 0) this.byTopic.delete(topic)
      this.changed.add(topic)
    }
  }

  /** Forgets those that are too old, and those for which `isOver` is true. */
  sweep(localMs: number, isOver: (act: Act) => boolean): void {
    for (const { act, seenAtMs } of this.byId.values())
      if (localMs - seenAtMs > EXPIRES_MS || isOver(act)) this.delete(act)
  }

  of(topic: string): Act[] {
    return (
      this.byTopic
        .get(topic)
        ?.slice(0, MAX_PREDICTED)
        .map(({ act }) => act) ?? []
    )
  }

  /** What a final value is expected to become. */
  predict<Value>(topic: string, final: Value, next: (old: Value, act: Act) => Value | false): Value {
    return this.of(topic).reduce((value, act) => {
      const after = next(value, act)
      return after === false ? value : after
    }, final)
  }

  touchAll(): void {
    for (const topic of this.byTopic.keys()) this.changed.add(topic)
  }

  takeChanged(): Set<string> {
    const { changed } = this
    if (changed.size > 0) this.changed = new Set()
    return changed
  }
}
