import type { Entity, PlayerId } from 'reckon-mesh'
import { along, clamp, flatDistance, HOVER_HEIGHT_M, headingTo, turnBetween } from '../flight/geometry.js'
import { inBackground } from './background.js'
import type { GameContext } from './context.js'
import { rivalsOf } from './players.js'

export const SHELL_KIND = 'shell'
const SPEED = 15
const TURN_RATE = 3
const LIFE_MS = 6000
const HAND_OVER_M = 10

export function launcherOf(shell: Entity): PlayerId {
  return typeof shell.fields.by === 'string' ? shell.fields.by.slice(0, 128) : shell.playerId
}

/**
 * Shells home in on a rival. The target takes ownership as one closes in, so that a dodge is judged on the
 * screen of whoever dodges. They are persistent: the arbiter flies on any whose owner leaves.
 */
export class Shells {
  private readonly requested = new WeakSet<Entity>()

  constructor(private readonly game: GameContext) {}

  launch(): void {
    const { room, pilot, roster } = this.game
    const { position, heading } = pilot.flight
    const [nearest] = rivalsOf(roster).sort(
      (a, b) => flatDistance(position, a.position) - flatDistance(position, b.position),
    )
    room.spawn({
      kind: SHELL_KIND,
      persistent: true,
      position: { ...position, y: HOVER_HEIGHT_M },
      velocity: { ...along(heading, SPEED), y: 0 },
      fields: {
        by: room.playerId,
        target: nearest?.playerId ?? null,
        untilMs: Math.round(room.now() + LIFE_MS),
      },
    })
  }

  step(shell: Entity, dtS: number): void {
    if (shell.isMine) this.fly(shell, dtS)
    else this.takeOverIfClose(shell)
  }

  private fly(shell: Entity, dtS: number): void {
    const { target, untilMs } = shell.fields
    if (typeof untilMs !== 'number' || this.game.room.now() > untilMs) {
      shell.despawn()
      return
    }
    const { x, z } = shell.position
    const heading = headingTo({ x: 0, z: 0 }, shell.velocity)
    const goal = this.game.roster.craftOf(String(target))?.position ?? { x: 0, z: 0 }
    const turn = clamp(
      turnBetween(heading, headingTo(shell.position, goal)),
      -TURN_RATE * dtS,
      TURN_RATE * dtS,
    )
    const velocity = { ...along(heading + turn, SPEED), y: 0 }
    shell.move({
      position: { x: x + velocity.x * dtS, y: HOVER_HEIGHT_M, z: z + velocity.z * dtS },
      velocity,
    })
  }

  private takeOverIfClose(shell: Entity): void {
    const { room, pilot } = this.game
    if (shell.fields.target !== room.playerId || this.requested.has(shell)) return
    if (flatDistance(shell.position, pilot.flight.position) > HAND_OVER_M) return
    this.requested.add(shell)
    inBackground(room.requestOwnership(shell, { lock: true }))
  }
}
