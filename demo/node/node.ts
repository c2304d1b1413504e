import type { Room } from 'reckon-mesh'
import { Pilot } from '../flight/pilot.js'
import type { GameContext } from '../game/context.js'
import { Game } from '../game/game.js'
import { Happenings } from '../game/happenings.js'
import { Roster } from './roster.js'

const STALE_FRAME_MS = 40
/** Looser and slower than the library's defaults, so that the eye can follow a correction. */
const SETTINGS = { threshold: 0.5, angleThreshold: 0.55, blendMs: 200 }

/** One member of the room, with its craft. It runs with no screen: in a hidden tab, or without WebGL. */
export interface DemoNode extends GameContext {
  readonly game: Game
  /** Brings the replicas up to date for a frame that is about to be drawn. */
  beginFrame(timeMs: number): void
  /** Calls `watcher` straight after each move of the craft. A second ticker would run out of step after a stall. */
  afterStep(watcher: (timeMs: number) => void): void
}

export function startNode(room: Room, name: string, random = Math.random): DemoNode {
  room.configure(SETTINGS)
  const pilot = new Pilot(room, random)
  const roster = new Roster(room, name, pilot.craft)
  const context = { room, pilot, roster, happenings: new Happenings(room), random }
  const game = new Game(context)

  const watchers: ((timeMs: number) => void)[] = []
  let lastFrameMs = Number.NEGATIVE_INFINITY
  room.onStep((dtS, timeMs) => {
    // The game needs current replicas also when no frame is being drawn.
    if (timeMs - lastFrameMs > STALE_FRAME_MS) room.update(timeMs)
    game.step(dtS)
    for (const watcher of watchers) watcher(timeMs)
  })

  function beginFrame(timeMs: number): void {
    lastFrameMs = timeMs
    room.update(timeMs)
  }
  return { ...context, game, beginFrame, afterStep: (watcher) => watchers.push(watcher) }
}
