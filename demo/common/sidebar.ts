import type { Room } from 'reckon-mesh'
import { type InspectOptions, inspect } from 'reckon-mesh/inspector'
import { byId, element } from './dom.js'

/** Adds a room's inspector to the page's sidebar, and returns the element that holds it. */
export function addInspector(room: Room, options: InspectOptions = {}): HTMLElement {
  const container = byId('sidebar').appendChild(element('div'))
  inspect(room, { container, ...options })
  return container
}
