import type { Entity, NodeId, ScheduledEvent } from 'reckon-mesh'
import * as z from 'zod/mini'
import { inBackground } from './background.js'
import type { GameContext } from './context.js'
import type { Health } from './health.js'

export const STRIKE_WARNING_MS = 3000
const DAMAGE = 2
/** A node that joins or wakes long after a strike has nothing to show for it. */
const TOO_LATE_MS = 1000
const outcomeSchema = z.object({ by: z.string(), isDodged: z.boolean() })

/** The strike that a craft has called down, which is in its fields so that every node can warn of it. */
export function strikeCalledBy(craft: Entity): { target: NodeId; atMs: number } | undefined {
  const { strikeTarget: target, strikeAtMs: atMs } = craft.fields
  return typeof target === 'string' && typeof atMs === 'number' ? { target, atMs } : undefined
}

/** A strike is a scheduled event: it falls at the same room time on every node, with no further message. */
export class Strikes {
  constructor(
    private readonly game: GameContext,
    private readonly health: Health,
  ) {
    game.room.on('scheduled', (event) => {
      if (event.type === 'strike' && event.lateMs < TOO_LATE_MS) this.fall(event)
    })
    game.room.onMessage('strike', (data, from) => {
      const outcome = outcomeSchema.safeParse(data).data
      if (outcome) this.report(from, outcome)
    })
  }

  call(target: NodeId): void {
    const { room, pilot } = this.game
    const atMs = Math.round(room.now() + STRIKE_WARNING_MS)
    pilot.craft.setFields({ strikeTarget: target, strikeAtMs: atMs })
    inBackground(room.schedule({ type: 'strike', atMs, source: room.id, target }))
  }

  private fall({ from, target = '' }: ScheduledEvent): void {
    const { room, pilot, roster, happenings } = this.game
    const craft = roster.craftOf(target)
    if (!craft) return
    happenings.flash('strike', craft.position)
    // Only the target knows whether it was in the air.
    if (target !== room.id) return
    const outcome = { by: from, isDodged: pilot.flight.airborne }
    room.post('strike', outcome)
    this.report(target, outcome)
    if (!outcome.isDodged) this.health.suffer({ damage: DAMAGE, by: from })
  }

  private report(target: NodeId, { by, isDodged }: z.infer<typeof outcomeSchema>): void {
    const { roster, happenings } = this.game
    const [caller, struck] = [roster.nameOf(by), roster.nameOf(target)]
    happenings.announce(
      isDodged ? `${struck} jumped clear of ${caller}’s strike` : `${caller}’s strike hit ${struck}`,
    )
  }
}
