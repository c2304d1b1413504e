import type { Trace } from '../../../sim/traces/trace.js'
import { playTrace } from '../../../sim/tuning/play-trace.js'
import type { Room } from '../../api/room.js'
import { createVector, scale, ZERO } from '../../motion/vector.js'
import { button } from '../panel/dom.js'

const PLAY = 'Play it in the room'

/** A button that plays a trace as this node's entities. `load` stops what is playing, and sets what is next. */
export function playback(room: Room): { element: HTMLElement; load(trace: Trace | undefined): void } {
  let loaded: Trace | undefined
  let stop: (() => void) | undefined

  function setPlaying(playing: boolean): void {
    stop?.()
    stop = playing && loaded ? playTrace(room, startInView(loaded, room), { kind: 'recording' }) : undefined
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

/** Another program's origin may be anywhere, so its motion is moved to start at this node's first entity, and not below it. */
function startInView(trace: Trace, room: Room): Trace {
  if (trace.format === 'recording') return trace
  const [x = 0, , z = 0] = trace.entities[0]?.positions ?? []
  let lowest = Infinity
  for (const { positions } of trace.entities) {
    for (let index = 1; index < positions.length; index += 3) lowest = Math.min(lowest, positions[index] ?? 0)
  }
  const [own] = room.owned.values()
  const start = scale(createVector(), own?.position ?? ZERO, 1 / room.unitsPerMetre)
  const origin = [x - start.x, lowest - start.y, z - start.z]
  const entities = trace.entities.map((entity) => ({
    ...entity,
    positions: entity.positions.map((value, index) => value - (origin[index % 3] ?? 0)),
  }))
  return { ...trace, entities }
}
