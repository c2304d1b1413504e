/**
 * Keeps the nodes of a room able to speak to each other. The server knows nothing about any peer protocol:
 * it only sees to it that the ranges of the seated nodes have a version in common.
 *
 * Where they have none, the older member stays. As a rule that refuses the joiner. But the range of a member
 * is unknown while it is away, and a 0.1.0 server on the same Redis seats nodes without looking, so a node
 * can also be turned out after it was welcomed.
 */
import type { NodeId } from '../../protocol/signaling.js'
import type { VersionRange } from '../../protocol/version.js'
import { broadcast, type Effect, type Room, refuse, type Seat } from './state.js'

/** Nodes of release 0.1.0 name no range, and its servers store none. */
const FIRST_PROTOCOL: VersionRange = { least: 1, most: 1 }

export interface Mismatch {
  seat: Seat
  /** What the older members have in common. */
  common: VersionRange
}

/** The seats that share no version with the older ones. A seat that `oldestFirst` omits is the youngest. */
export function findMismatches(seats: readonly Seat[], oldestFirst: readonly NodeId[]): Mismatch[] {
  const byId = new Map(seats.map((seat) => [seat.id, seat]))
  const mismatches: Mismatch[] = []
  let common: VersionRange = { least: 0, most: Infinity }
  for (const id of new Set([...oldestFirst, ...byId.keys()])) {
    const seat = byId.get(id)
    if (!seat) continue
    const { least, most } = rangeOf(seat)
    if (least > common.most || most < common.least) mismatches.push({ seat, common })
    else common = { least: Math.max(least, common.least), most: Math.min(most, common.most) }
  }
  return mismatches
}

export function refuseMismatch({ seat, common }: Mismatch): Effect {
  const own = rangeOf(seat)
  const advice =
    own.most < common.least
      ? 'reload the page or update this node'
      : 'have the others reload or update, or join another room'
  const versions = `this node speaks peer protocol ${describe(own)} and the room's nodes speak ${describe(common)}`
  return refuse(seat.connection, 'version-mismatch', `${versions}: ${advice}`, true)
}

/** Takes their seats away, and tells the others not to wait for them. The caller numbers the next view. */
export function turnOut(room: Room, mismatches: readonly Mismatch[]): Effect[] {
  room.seats = room.seats.filter((seat) => !mismatches.some((mismatch) => mismatch.seat === seat))
  return mismatches.flatMap((mismatch) => [
    refuseMismatch(mismatch),
    ...broadcast(room, { type: 'left', node: mismatch.seat.id }),
  ])
}

function rangeOf(seat: Seat): VersionRange {
  return seat.protocols ?? FIRST_PROTOCOL
}

function describe({ least, most }: VersionRange): string {
  return least === most ? `${least}` : `${least} to ${most}`
}
