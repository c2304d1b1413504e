/** The parts of the algorithm that the scene can show, each of which can be switched off. */
export interface Layers {
  threshold: boolean
  shadows: boolean
  pdus: boolean
  blends: boolean
}

export function allLayers(): Layers {
  return { threshold: true, shadows: true, pdus: true, blends: true }
}
