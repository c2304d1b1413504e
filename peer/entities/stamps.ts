/**
 * An owner that is out of reach can go on writing while others own its entity, and its release then comes late, in any
 * order with theirs. So each field, each channel and the parent has a *stamp*, which says in whose epoch it was set, and
 * the higher stamp wins: a last-writer-wins map, with epochs for a clock.
 *
 * An owner that has every earlier release needs none of this, and sends no stamps.
 */
import { MAX_STAMPS_LENGTH, type Stamps, type Writes } from '../../protocol/entity-messages.js'
import { isSame } from './fields.js'

export interface Stamped {
  writes: Writes
  stamps: Stamps
}

/** A scale of 1 is left out of an entity's channels. */
export const UNSCALED = { 'scale.x': 1, 'scale.y': 1, 'scale.z': 1 }

/** The stamp of what the owner in an epoch has shown its peers. It may have set more since. */
export const shownIn = (epoch: number): number => 2 * epoch + 1
/** The stamp of what it had set when it let go. */
export const releasedIn = (epoch: number): number => 2 * epoch + 2

export const fieldKey = (name: string): string => `f${name}`
export const channelKey = (name: string): string => `c${name}`
export const PARENT_KEY = 'p'

export function allStamped(stamp: number): Stamps {
  return { keys: {}, rest: stamp }
}

/** Past the limit, all keys get the highest stamp, and releases from before it are no longer merged. */
export function restamp(stamps: Stamps, keys: Iterable<string>, stamp: number): Stamps {
  return compact({ ...stamps.keys, ...Object.fromEntries([...keys].map((key) => [key, stamp])) }, stamps.rest)
}

export function atMost({ keys, rest }: Stamps, limit: number): Stamps {
  const entries = Object.entries(keys).map(([key, stamp]) => [key, Math.min(stamp, limit)])
  return compact(Object.fromEntries(entries), Math.min(rest, limit))
}

export function changedKeys(before: Writes, after: Writes): string[] {
  const [old, now] = [byKey(before), byKey(after)]
  return [...new Set([...old.keys(), ...now.keys()])].filter((key) => !isSame(old.get(key), now.get(key)))
}

/** A tie goes to the release, since a replica's channels are only predictions. */
export function merge(ours: Stamped, theirs: Stamped): Stamped {
  const stampOf = ({ stamps }: Stamped, key: string): number => stamps.keys[key] ?? stamps.rest
  const winnerOf = (key: string): Stamped => (stampOf(theirs, key) >= stampOf(ours, key) ? theirs : ours)
  const mergeBy = <Value>(
    keyOf: (name: string) => string,
    valuesOf: (writes: Writes) => Readonly<Record<string, Value>>,
  ): Record<string, Value> => {
    const wonBy = (side: Stamped): [string, Value][] =>
      Object.entries(valuesOf(side.writes)).filter(([name]) => winnerOf(keyOf(name)) === side)
    return Object.fromEntries([...wonBy(ours), ...wonBy(theirs)])
  }

  const { parent, pose } = winnerOf(PARENT_KEY).writes
  const writes: Writes = {
    fields: mergeBy(fieldKey, ({ fields }) => fields),
    given:
      (ours.writes.given ?? theirs.writes.given) && mergeBy(fieldKey, ({ given, fields }) => given ?? fields),
    channels:
      (ours.writes.channels ?? theirs.writes.channels) &&
      mergeBy(channelKey, ({ channels }) => ({ ...UNSCALED, ...channels })),
    parent,
    pose,
  }
  const keys = Object.keys({ ...ours.stamps.keys, ...theirs.stamps.keys })
  const stamps = Object.fromEntries(keys.map((key) => [key, stampOf(winnerOf(key), key)]))
  return { writes, stamps: compact(stamps, Math.max(ours.stamps.rest, theirs.stamps.rest)) }
}

function compact(all: Stamps['keys'], rest: number): Stamps {
  const keys = Object.fromEntries(Object.entries(all).filter(([, stamp]) => stamp > rest))
  if (JSON.stringify(keys).length <= MAX_STAMPS_LENGTH) return { keys, rest }
  return allStamped(Object.values(keys).reduce((most, stamp) => Math.max(most, stamp)))
}

function byKey({ fields, given = fields, channels, parent }: Writes): Map<string, unknown> {
  const values = new Map<string, unknown>([[PARENT_KEY, parent]])
  for (const name of Object.keys({ ...fields, ...given }))
    values.set(fieldKey(name), [fields[name], given[name]])
  for (const [name, value] of Object.entries({ ...UNSCALED, ...channels }))
    values.set(channelKey(name), value)
  return values
}
