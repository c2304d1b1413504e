import type { Vec3 } from 'reckon-mesh'
import { distance } from '../flight/geometry.js'
import type { GameContext } from './context.js'

export type Item = 'shell' | 'strike'

export interface Box {
  readonly key: string
  readonly position: Vec3
  readonly item: Item
}

export const BOXES: readonly Box[] = [
  { key: 'box-west', position: { x: -17, y: 0.8, z: 0 }, item: 'shell' },
  { key: 'box-north', position: { x: 0, y: 0.8, z: -17 }, item: 'shell' },
  { key: 'box-east', position: { x: 17, y: 0.8, z: 0 }, item: 'shell' },
  { key: 'box-vault', position: { x: 0, y: 0.8, z: 0 }, item: 'strike' },
]

const TOUCH_M = 1.6
const RESPAWN_MS = 15_000

/** At the touch the box vanishes, and its point and item show. If a rival was first, the ledger takes them back. */
export async function pickUpBox(game: GameContext): Promise<void> {
  const { room, pilot, roster, happenings } = game
  const box = BOXES.find(
    ({ key, position }) => distance(position, pilot.flight.position) < TOUCH_M && !room.isTaken(key),
  )
  if (!box) return

  happenings.flash('pickup', box.position)
  const transact = { type: 'box', data: box.key }
  if (await room.claim(box.key, { releaseAfterMs: RESPAWN_MS, transact })) return
  const winner = room.playerOf(box.key)
  if (winner) happenings.announce(`${roster.nameOf(winner)} got that box first`)
}
