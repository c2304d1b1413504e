import { checkBoolean, checkFunction, checkProperties, invalid } from '../api/check.js'
import { coreOf } from '../core-of.js'
import type { InspectedRoom, InspectOptions } from './options.js'
import { mountPanel } from './panel/panel.js'
import { Probe } from './probe.js'

export type { InspectedRoom, InspectOptions, SceneLike } from './options.js'

/**
 * Opens a panel over the page, to tune a room while it plays, see where its bytes go, and record it. Returns a
 * function that closes the panel. What was tuned then stays in force, except the conditioner.
 */
export function inspect(room: InspectedRoom, options: InspectOptions = {}): () => void {
  const core = coreOf(room)
  checkProperties('the options', options, {
    container: (name, value) => {
      if (!(value instanceof Element)) throw invalid(name, 'an element of the page', value)
    },
    scene: (name, value) => {
      if (!(value as { isScene?: boolean }).isScene) throw invalid(name, 'a three.js Scene', value)
    },
    collapsed: checkBoolean,
    angleFollows: checkBoolean,
    colourOf: checkFunction,
  })
  if (core.mesh.tap) throw invalid('room', 'one that has no inspector open yet', room)

  const probe = new Probe(core.room(), core, options.angleFollows ?? false)
  const unmount = mountPanel(probe, options)
  return () => {
    unmount()
    probe.close()
  }
}
