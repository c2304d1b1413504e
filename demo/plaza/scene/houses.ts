import { BoxGeometry, ConeGeometry, IcosahedronGeometry } from 'three'
import { BEHIND_LIFT, SQUARE, TERRACE } from '../game/layout.js'
import { flowerColour, type Model, PALETTE, scatter, type Triple, vary } from './model.js'

const HOUSE_COLOURS = ['#f2b880', '#f6e3b4', '#ec9a8a', '#a9d3c8', '#fbf0dc', '#f3c969', '#b9c4e6', '#f0a98c']

/** The row along the north side. Each house starts at the level of the ledge or the garden in front of it. */
export function addHouses(model: Model): void {
  for (const [index, colour] of HOUSE_COLOURS.entries()) addHouse(model, index, colour)
}

function addHouse(model: Model, index: number, colour: string): void {
  const width = (SQUARE.east - SQUARE.west + 1.2) / HOUSE_COLOURS.length
  const x = SQUARE.west - 0.6 + (index + 0.5) * width
  const floorY = x < BEHIND_LIFT.east ? Math.min(index + 1, TERRACE.top) : 0
  const height = floorY + 3.6 + 1.2 * scatter(index)
  const front = SQUARE.north
  model.box(colour, [width, height + 1.6, 5], [x, height / 2 - 0.8, front - 2.5])
  const roof = new ConeGeometry(Math.SQRT1_2, 1.5, 4)
    .rotateY(Math.PI / 4)
    .scale(width + 0.5, 1, 5.7)
    .toNonIndexed()
  roof.computeVertexNormals()
  model.add(vary(PALETTE.roof, scatter(index, 4), 0.1), roof, [x, height + 0.75, front - 2.5])

  if (index % 2 === 0) addAwning(model, index % 4 ? PALETTE.teal : PALETTE.red, [x, floorY + 2.75, front])
  for (const side of [-1, 1]) {
    const [windowX, y] = [x + side * 0.95, floorY + 1.9]
    model
      .box(PALETTE.cream, [0.8, 1.2, 0.08], [windowX, y, front])
      .box('#4a6580', [0.6, 1, 0.1], [windowX, y, front])
    model.box(index % 2 ? PALETTE.teal : PALETTE.roof, [0.95, 0.2, 0.3], [windowX, y - 0.7, front + 0.1])
    for (const offset of [-0.3, 0, 0.3]) {
      const flower = offset === 0 ? flowerColour(index) : PALETTE.leaf
      model.add(flower, new IcosahedronGeometry(0.16), [windowX + offset, y - 0.52, front + 0.14])
    }
  }
}

/** A striped awning, high enough that a character is not hidden under it. */
function addAwning(model: Model, colour: string, [x, y, z]: Triple): void {
  for (let stripe = -4; stripe <= 4; stripe++) {
    const cloth = new BoxGeometry(0.36, 0.04, 0.85).rotateX(0.55)
    model.add(stripe % 2 ? PALETTE.cream : colour, cloth, [x + 0.36 * stripe, y, z + 0.36])
  }
}
