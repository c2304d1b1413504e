import type { PlayerId } from 'reckon-mesh'
import * as z from 'zod/mini'
import { ARENA_RADIUS_M, along, HOVER_HEIGHT_M } from '../flight/geometry.js'
import { inBackground } from './background.js'
import type { GameContext } from './context.js'
import { FULL_HIT_POINTS, hitPointsOf } from './players.js'

const blowSchema = z.object({
  damage: z.int().check(z.gte(1), z.lte(FULL_HIT_POINTS)),
  /** The player who gets the points, which for a shell is not who owns it when it hits. */
  by: z.string().check(z.maxLength(128)),
})
/** The `data` of a hit. */
export type Blow = z.infer<typeof blowSchema>

/** This node's hit points. They are a field of its craft, and change only on the arbiter's word. */
export class Health {
  constructor(private readonly game: GameContext) {
    const { room, pilot, roster, happenings } = game
    pilot.craft.setFields({ hp: hitPointsOf(pilot.craft) ?? FULL_HIT_POINTS })
    room.on('hit', ({ targetId, data }) => {
      const blow = blowSchema.safeParse(data).data
      if (blow && targetId === pilot.craft.id) this.suffer(blow)
    })
    room.on('transaction', ({ type, data, playerId }) => {
      if (type !== 'knocked-out-by' || typeof data !== 'string') return
      happenings.announce(`${roster.nameOf(data)} knocked out ${roster.nameOf(playerId)}`)
    })
  }

  suffer({ damage, by }: Blow): void {
    const { craft } = this.game.pilot
    const left = (hitPointsOf(craft) ?? 0) - damage
    craft.setFields({ hp: left > 0 ? left : FULL_HIT_POINTS })
    if (left <= 0) this.startAgain(by)
  }

  private startAgain(knockedOutBy: PlayerId): void {
    const start = along(this.game.random() * 2 * Math.PI, ARENA_RADIUS_M * 0.7)
    const { craft, flight } = this.game.pilot
    craft.teleport({ position: { ...start, y: HOVER_HEIGHT_M }, orientation: flight.orientation })
    inBackground(this.game.room.transact('knocked-out-by', knockedOutBy))
  }
}
