import type { Entity } from 'reckon-mesh'
import { along, flatDistance, headingTo, turnBetween } from '../flight/geometry.js'
import type { GameContext } from './context.js'
import { rivalsOf } from './players.js'

export const BOLT_KIND = 'bolt'
const SPEED = 32
const LIFE_MS = 800
const RANGE_M = 20
const AIM_ASSIST_RAD = 0.45

/** The heading that would hit a rival who is roughly ahead, if there is one. */
export function aim({ pilot, roster }: GameContext): number | undefined {
  const { position, heading } = pilot.flight
  return rivalsOf(roster)
    .filter((rival) => flatDistance(position, rival.position) < RANGE_M)
    .map((rival) => headingTo(position, meetingPoint(rival, flatDistance(position, rival.position) / SPEED)))
    .find((toRival) => Math.abs(turnBetween(heading, toRival)) < AIM_ASSIST_RAD)
}

/** A bolt flies as predicted, so it costs one spawn and no PDUs. */
export function fireBolt(game: GameContext): void {
  const { position, heading } = game.pilot.flight
  const velocity = { ...along(aim(game) ?? heading, SPEED), y: 0 }
  game.room.fire({ kind: BOLT_KIND, position, velocity, lifeMs: LIFE_MS })
}

function meetingPoint({ position, velocity }: Entity, flightS: number): { x: number; z: number } {
  return { x: position.x + velocity.x * flightS, z: position.z + velocity.z * flightS }
}
