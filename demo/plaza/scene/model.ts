import {
  BoxGeometry,
  type BufferGeometry,
  Color,
  CylinderGeometry,
  Float32BufferAttribute,
  Mesh,
  MeshLambertMaterial,
  SphereGeometry,
} from 'three'
import { RoundedBoxGeometry } from 'three/addons/geometries/RoundedBoxGeometry.js'
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js'
import type { Block } from '../game/solids.js'

export type Triple = readonly [x: number, y: number, z: number]

export const PALETTE = {
  sky: '#bfe3f2',
  sea: '#4fb6c9',
  water: '#6fd3e0',
  paving: '#e6cfa8',
  road: '#c99a7a',
  stone: '#f3e6cf',
  wall: '#dcae82',
  roof: '#c9603f',
  wood: '#c98d4e',
  darkWood: '#85552f',
  leaf: '#6fae58',
  grass: '#93c46a',
  teal: '#23858c',
  red: '#e2523f',
  yellow: '#f7c548',
  cream: '#fffaf0',
  ink: '#2b2f42',
} as const

const FLOWER_COLOURS = [PALETTE.red, PALETTE.yellow, PALETTE.cream, '#f28fb5']

const MATERIAL = new MeshLambertMaterial({ vertexColors: true })

/** Gathers coloured shapes into one mesh, which is drawn in one call however many they are. */
export class Model {
  private readonly parts: BufferGeometry[] = []

  add(colour: string | Color, shape: BufferGeometry, at: Triple = [0, 0, 0]): this {
    const part = (shape.index ? shape.toNonIndexed() : shape).translate(...at)
    const rgb = new Color(colour).toArray()
    const colours = Array.from({ length: part.getAttribute('position').count }, () => rgb).flat()
    this.parts.push(part.setAttribute('color', new Float32BufferAttribute(colours, 3)))
    return this
  }

  /** Here and below, `at` is the shape's centre unless it says otherwise. */
  box(colour: string | Color, size: Triple, at: Triple): this {
    return this.add(colour, new BoxGeometry(...size), at)
  }

  roundedBox(colour: string, size: Triple, at: Triple, radius = 0.08): this {
    return this.add(colour, new RoundedBoxGeometry(...size, 2, radius), at)
  }

  ball(colour: string | Color, radii: Triple, at: Triple): this {
    const segments = Math.max(...radii) > 0.25 ? 20 : 12
    return this.add(colour, new SphereGeometry(1, segments, 0.75 * segments).scale(...radii), at)
  }

  /** Stands on `base`. */
  column(colour: string, radius: number, height: number, base: Triple, topRadius = radius): this {
    const shape = new CylinderGeometry(topRadius, radius, height, radius > 1 ? 40 : 14)
    return this.add(colour, shape.translate(0, height / 2, 0), base)
  }

  /** Fills a block of the layout from `bottom` to its top, and `margin` beyond its sides. */
  block(colour: string, { west, east, north, south, top }: Block, bottom = 0, margin = 0): this {
    const size = [east - west + 2 * margin, top - bottom, south - north + 2 * margin] as const
    return this.box(colour, size, [(west + east) / 2, (top + bottom) / 2, (north + south) / 2])
  }

  toMesh(): Mesh {
    const mesh = new Mesh(mergeGeometries(this.parts), MATERIAL)
    mesh.castShadow = true
    mesh.receiveShadow = true
    return mesh
  }
}

/** A number from 0 to 1 that looks random and is the same in every tab. */
export function scatter(a: number, b = 0): number {
  return Math.abs(Math.sin(a * 127.1 + b * 311.7) * 43758.5453) % 1
}

/** A colour made a little lighter or darker, so that a row of like things does not look printed. */
export function vary(colour: string, share: number, range = 0.05): Color {
  return new Color(colour).offsetHSL(0, 0, (share - 0.5) * range)
}

export function flowerColour(index: number): string {
  return FLOWER_COLOURS[index % FLOWER_COLOURS.length] ?? PALETTE.red
}
