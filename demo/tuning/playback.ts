import type { Room } from 'reckon-mesh'
import { playTrace, type Trace } from 'reckon-mesh/sim'
import { button } from '../common/dom.js'

const PLAY = 'Play it in the room'
/** In view, and clear of what stands in the middle of the arena. */
const START = { x: 8, y: 0.6, z: 0 }

/** A button that plays a trace as this node's entities. `load` stops what is playing, and sets what is next. */
export function playback(room: Room): { element: HTMLElement; load(trace: Trace | undefined): void } {
  let loaded: Trace | undefined
  let stop: (() => void) | undefined

  function setPlaying(playing: boolean): void {
    stop?.()
    stop = playing && loaded ? playTrace(room, startInArena(loaded), { kind: 'recording' }) : undefined
    toggle.textContent = stop ? 'Stop playing' : PLAY
  }

  const toggle = button(PLAY, () => setPlaying(!stop), { disabled: true })
  return {
    element: toggle,
    load(trace) {
      setPlaying(false)
      loaded = trace
      toggle.disabled = !trace
    },
  }
}

/** Another program's origin may be anywhere, so its motion is moved to start in the arena, above the floor. */
function startInArena(trace: Trace): Trace {
  if (trace.format === 'recording') return trace
  const [x = 0, , z = 0] = trace.entities[0]?.positions ?? []
  let lowest = Infinity
  for (const { positions } of trace.entities) {
    for (let index = 1; index < positions.length; index += 3) lowest = Math.min(lowest, positions[index] ?? 0)
  }
  const origin = [x - START.x, lowest - START.y, z - START.z]
  const entities = trace.entities.map((entity) => ({
    ...entity,
    positions: entity.positions.map((value, index) => value - (origin[index % 3] ?? 0)),
  }))
  return { ...trace, entities }
}
