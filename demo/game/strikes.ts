import type { Entity, PlayerId } from 'reckon-mesh'
import * as z from 'zod/mini'
import { inBackground } from './background.js'
import type { GameContext } from './context.js'
import type { Health } from './health.js'
import { playersOf } from './players.js'

export const STRIKE_WARNING_MS = 3000
const DAMAGE = 2
/** A node that joins or wakes long after a strike has nothing to show for it. */
const TOO_LATE_MS = 1000
const outcomeSchema = z.object({ by: z.string(), isDodged: z.boolean() })

/** The strike that a craft has called down, which is in its fields so that every node can warn of it. */
export function strikeCalledBy(craft: Entity): { target: PlayerId; atMs: number } | undefined {
  const { strikeTarget: target, strikeAtMs: atMs } = craft.fields
  return typeof target === 'string' && typeof atMs === 'number' ? { target, atMs } : undefined
}

/** A strike is a scheduled event: it falls at the same room time on every node, with no further message. */
export class Strikes {
  constructor(
    private readonly game: GameContext,
    private readonly health: Health,
  ) {
    const { room, roster, happenings } = game
    room.on('scheduled', ({ type, playerId, target = '', atMs, lateMs }) => {
      const craft = type === 'strike' ? roster.craftOf(target) : undefined
      if (craft && lateMs < TOO_LATE_MS) happenings.flash('strike', craft.position)
      if (craft?.isMine) this.suffer(playerId, atMs)
    })
    room.onMessage('strike', (data, from) => {
      const outcome = outcomeSchema.safeParse(data).data
      if (outcome) this.report(roster.playerOf(from), outcome)
    })
  }

  call(target: PlayerId): void {
    const { room, pilot } = this.game
    const atMs = Math.round(room.now() + STRIKE_WARNING_MS)
    pilot.craft.setFields({ strikeTarget: target, strikeAtMs: atMs })
    inBackground(room.schedule({ type: 'strike', atMs, source: room.playerId, target }))
  }

  /** An event that fell between this player's two nodes reached neither, but its caller's craft still tells of it. */
  step(): void {
    const { room, roster } = this.game
    for (const caller of playersOf(roster)) {
      const strike = strikeCalledBy(caller)
      if (strike?.target === room.playerId && strike.atMs < room.now())
        this.suffer(caller.playerId, strike.atMs)
    }
  }

  /** The craft notes each strike beside its hit points, so that none counts twice. */
  private suffer(by: PlayerId, atMs: number): void {
    const { room, pilot } = this.game
    const { struckAtMs, joinedMs } = pilot.craft.fields
    if (atMs <= Number(struckAtMs ?? joinedMs)) return
    pilot.craft.setFields({ struckAtMs: atMs })
    // Only the target knows whether it was in the air.
    const outcome = { by, isDodged: pilot.flight.airborne && room.now() - atMs < TOO_LATE_MS }
    room.post('strike', outcome)
    this.report(room.playerId, outcome)
    if (!outcome.isDodged) this.health.suffer({ damage: DAMAGE, by })
  }

  private report(target: PlayerId, { by, isDodged }: z.infer<typeof outcomeSchema>): void {
    const { roster, happenings } = this.game
    const [caller, struck] = [roster.nameOf(by), roster.nameOf(target)]
    happenings.announce(
      isDodged ? `${struck} jumped clear of ${caller}’s strike` : `${caller}’s strike hit ${struck}`,
    )
  }
}
