import type { Entity, Room } from 'reckon-mesh'
import { Autopilot } from './autopilot.js'
import { type Command, Flight } from './flight.js'
import { ARENA_RADIUS_M, along, type Flat, headingTo } from './geometry.js'
import { Hands } from './hands.js'

export const CRAFT_KIND = 'craft'
/** The autopilot gives the vault at the centre this much room. */
const KEEP_OUT_M = 5
/** Long enough for a reload, and short enough that a closed tab's craft is soon gone. */
const KEEP_MS = 8000

/** A node that joined without a key cannot come back as the same player. */
export function keepTimeIn(room: Room): number | undefined {
  return room.playerId === room.id ? undefined : KEEP_MS
}

/** This node's craft, flown by the visitor or else by the autopilot. */
export class Pilot {
  readonly hands = new Hands()
  readonly flight: Flight
  readonly craft: Entity
  private readonly autopilot: Autopilot
  private teleports: number

  /** It flies the craft that the room has kept for its player, or else a new one. */
  constructor(room: Room, random: () => number) {
    this.autopilot = new Autopilot(random, KEEP_OUT_M)
    const bearing = random() * 2 * Math.PI
    const kept = [...room.owned.values()].find(({ kind }) => kind === CRAFT_KIND)
    this.flight = new Flight(kept?.position ?? along(bearing, ARENA_RADIUS_M / 2), bearing + Math.PI / 2)
    const { position, orientation } = this.flight
    this.craft =
      kept ??
      room.spawn({
        kind: CRAFT_KIND,
        position,
        orientation,
        keepForMs: keepTimeIn(room),
        transferable: false,
      })
    this.teleports = this.craft.teleports
  }

  /** Flies one step and reports it. The library decides whether that is worth a PDU. */
  step(dtS: number, autopilotGoal?: Flat): void {
    this.followTeleport()
    const key = this.flight.step(this.command(dtS, autopilotGoal), dtS)
    const { position, velocity, orientation } = this.flight
    this.craft.move({ position, velocity, orientation, key })
  }

  private followTeleport(): void {
    if (this.teleports === this.craft.teleports) return
    this.teleports = this.craft.teleports
    Object.assign(this.flight.position, this.craft.position)
    Object.assign(this.flight.velocity, { x: 0, y: 0, z: 0 })
  }

  private command(dtS: number, autopilotGoal?: Flat): Command {
    this.hands.step(dtS)
    const jump = this.hands.take('jump')
    if (!this.hands.steering) {
      const command = this.autopilot.command(this.flight, dtS, autopilotGoal)
      return { ...command, jump: jump || command.jump }
    }
    const { direction } = this.hands
    const throttle = Math.min(Math.hypot(direction.x, direction.z), 1)
    const heading = throttle > 0 ? headingTo({ x: 0, z: 0 }, direction) : this.flight.heading
    return { heading, throttle, sway: 0, jump }
  }
}
