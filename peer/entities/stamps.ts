/**
 * An entity's values reach a node by its links, by the log and in snapshots, in any order; and an owner that is out of
 * reach can go on writing while others own its entity. So each field, each channel and the place has a *stamp*, and the
 * higher wins: a last-writer-wins map, with epochs for a clock. Merging twice, or in another order, gives the same.
 */
import { type EntityState, MAX_STAMPED_KEYS, type Stamp, type Stamps } from '../../protocol/entity-state.js'
import { MAX_CHANNELS } from '../../protocol/limits.js'

/** A scale of 1 is left out of an entity's channels. */
export const UNSCALED = { 'scale.x': 1, 'scale.y': 1, 'scale.z': 1 }
export const PLACE_KEY = 'p'
/** Added to an epoch, for what its owner had when it let go: more than all else that it said, and less than the next. */
const LAST_WORD = 0.5

export function allStamped(epoch: number): Stamps {
  return { fields: [epoch, 0], motion: [epoch, 0] }
}

/** Notes that the owner in an epoch has set these keys. */
export function withWritten(stamps: Stamps, keys: Iterable<string>, epoch: number): Stamps {
  const written = [...keys].filter((key) => stampOf(stamps, key)[0] !== epoch).map((key) => [key, [epoch, 0]])
  return written.length === 0
    ? stamps
    : limited({ ...stamps, keys: { ...stamps.keys, ...Object.fromEntries(written) } })
}

/** Brings what the owner in an epoch has set up to the times as of which its fields, and the rest, are known. */
export function knownAt(stamps: Stamps, epoch: number, fieldsMs: number, motionMs: number): Stamps {
  return mapStamps(stamps, (stamp, isField) =>
    stamp[0] === epoch ? [epoch, Math.max(stamp[1], isField ? fieldsMs : motionMs)] : stamp,
  )
}

export function asLastWord(state: EntityState, epoch: number): EntityState {
  return {
    ...state,
    stamps: mapStamps(state.stamps, (stamp) => (stamp[0] === epoch ? [epoch + LAST_WORD, 0] : stamp)),
  }
}

export function restamped(state: EntityState, epoch: number): EntityState {
  return { ...state, stamps: allStamped(epoch) }
}

export function latestEpoch({ stamps }: Pick<EntityState, 'stamps'>): number {
  const all = [stamps.fields, stamps.motion, ...Object.values(stamps.keys ?? {})]
  return Math.floor(Math.max(...all.map(([epoch]) => epoch)))
}

/** A tie goes to the second. */
export function mergeStates(a: EntityState | undefined, b: EntityState): EntityState {
  if (!a || a === b) return b
  const later = (one: Stamp, other: Stamp): Stamp => (isLater(one, other) ? one : other)
  const winnerOf = (key: string): EntityState =>
    isLater(stampOf(a.stamps, key), stampOf(b.stamps, key)) ? a : b
  const mergeBy = <Value>(
    prefix: string,
    valuesOf: (state: EntityState) => Readonly<Record<string, Value>> | undefined,
  ): Record<string, Value> => {
    const wonBy = (side: EntityState): [string, Value][] =>
      Object.entries(valuesOf(side) ?? {}).filter(([name]) => winnerOf(prefix + name) === side)
    return Object.fromEntries([...wonBy(a), ...wonBy(b)])
  }

  const stamps: Stamps = {
    fields: later(a.stamps.fields, b.stamps.fields),
    motion: later(a.stamps.motion, b.stamps.motion),
  }
  const keys = Object.keys({ ...a.stamps.keys, ...b.stamps.keys })
    .map((key) => [key, stampOf(winnerOf(key).stamps, key)] as const)
    .filter(([key, stamp]) => isLater(stamp, stampOf(stamps, key)))
  if (keys.length > 0) stamps.keys = Object.fromEntries(keys)

  const winner = winnerOf(PLACE_KEY)
  const other = winner === a ? b : a
  const channels = (a.channels ?? b.channels) && mergeBy('c', (state) => ({ ...UNSCALED, ...state.channels }))
  const isTooMany = Object.keys(channels ?? {}).length > MAX_CHANNELS + Object.keys(UNSCALED).length
  return {
    ...winner,
    // A replica is not sent these.
    settings: winner.settings ?? other.settings,
    coast: winner.coast ?? other.coast,
    fields: (a.fields ?? b.fields) && mergeBy('f', ({ fields }) => fields),
    given: (a.given ?? b.given) && mergeBy('f', ({ given, fields }) => given ?? fields),
    mark: Math.max(a.mark ?? 0, b.mark ?? 0) || undefined,
    channels: isTooMany ? winner.channels : channels,
    stamps: limited(stamps),
  }
}

/** An owner knows best what it has set in its epoch, even if its clock has stood still. */
export function withOwn(heard: EntityState | undefined, own: EntityState, epoch: number): EntityState {
  const stamps = heard && mapStamps(heard.stamps, (stamp) => (stamp[0] === epoch ? [epoch, 0] : stamp))
  return mergeStates(stamps && { ...heard, stamps }, own)
}

export function stampOf({ fields, motion, keys }: Stamps, key: string): Stamp {
  return keys?.[key] ?? (key.startsWith('f') ? fields : motion)
}

export function isLater(stamp: Stamp, other: Stamp): boolean {
  return (stamp[0] - other[0] || stamp[1] - other[1]) > 0
}

function mapStamps(
  { fields, motion, keys }: Stamps,
  change: (stamp: Stamp, isField: boolean) => Stamp,
): Stamps {
  const entries =
    keys && Object.entries(keys).map(([key, stamp]) => [key, change(stamp, key.startsWith('f'))])
  return {
    fields: change(fields, true),
    motion: change(motion, false),
    keys: entries && Object.fromEntries(entries),
  }
}

/** Past the limit, every key gets the latest epoch, and writes from before it are no longer merged. */
function limited(stamps: Stamps): Stamps {
  return Object.keys(stamps.keys ?? {}).length > MAX_STAMPED_KEYS
    ? allStamped(latestEpoch({ stamps }))
    : stamps
}
