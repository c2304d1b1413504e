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

/** A box vanishes at once where it is touched, and the ledger decides who has it. */
export async function pickUpBox(game: GameContext, onWon: (item: Item) => void): Promise<void> {
  const { room, pilot, roster, happenings } = game
  const box = BOXES.find(
    ({ key, position }) => distance(position, pilot.flight.position) < TOUCH_M && !room.isTaken(key),
  )
  if (!box) return

  happenings.flash('pickup', box.position)
  if (await room.claim(box.key, { releaseAfterMs: RESPAWN_MS })) {
    onWon(box.item)
    await room.transact('box', box.key)
  } else {
    const holder = room.playerOf(box.key)
    if (holder) happenings.announce(`${roster.nameOf(holder)} got that box first`)
  }
}
