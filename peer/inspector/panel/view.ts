import type { NodeId } from '../../../protocol/signaling.js'
import { formatUnits } from '../format.js'
import type { InspectOptions } from '../options.js'
import type { Probe } from '../probe.js'

/** Amber always means the threshold, so no node wears it. */
export const THRESHOLD_COLOUR = '#ffc24b'
export const MUTED_COLOUR = '#9aa8bd'
const NODE_COLOURS = ['#5cc8ff', '#ff7eb0', '#6fe3a1', '#b79bff', '#ff9466', '#4de0d9', '#cde86b', '#7d95ff']

/** What every part of the panel is given. */
export interface View {
  readonly probe: Probe
  /** Aborted when the panel closes. */
  readonly signal: AbortSignal
  colourOf(nodeId: NodeId): string
  formatLength(metres: number): string
}

export function createView(probe: Probe, options: InspectOptions, signal: AbortSignal): View {
  const taken = new Map<NodeId, number>()
  function colourOf(nodeId: NodeId): string {
    const { nodeIds } = probe
    for (const id of taken.keys()) if (!nodeIds.includes(id)) taken.delete(id)
    const free = NODE_COLOURS.findIndex((_, index) => ![...taken.values()].includes(index))
    if (!taken.has(nodeId)) taken.set(nodeId, free < 0 ? taken.size % NODE_COLOURS.length : free)
    return options.colourOf?.(nodeId) ?? NODE_COLOURS[taken.get(nodeId) ?? 0] ?? MUTED_COLOUR
  }
  colourOf(probe.room.id)
  return { probe, signal, colourOf, formatLength: (metres) => formatUnits(metres, probe.room.unitsPerMetre) }
}
