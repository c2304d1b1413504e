import type { NodeId } from '../../protocol/signaling.js'

/** A room, whatever its kinds and messages. */
export interface InspectedRoom {
  readonly id: NodeId
  leave(): void
}

/** The part of three.js's `Scene` that the inspector uses. */
export interface SceneLike {
  readonly isScene: boolean
  onAfterRender(...rendering: never[]): void
}

/** What `inspect` takes. */
export interface InspectOptions {
  /** An element to fill. By default the panel floats over the page, and can be dragged. */
  container?: Element
  /** Has shadows, PDUs and thresholds drawn over each rendering of this scene. */
  scene?: SceneLike
  /** Start a floating panel as a button. Default false. */
  collapsed?: boolean
  /** Start with the angle threshold following the error threshold, which it otherwise can drown out. Default false. */
  angleFollows?: boolean
  /** A node's colour in the charts, as CSS, to match your game. */
  colourOf?(nodeId: NodeId): string | undefined
}
