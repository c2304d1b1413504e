import type { Predictor, Smoother } from 'reckon-mesh'
import { linearScale, type Scale } from './fields.js'
import { formatMs } from './format.js'

export const PREDICTORS: readonly [Predictor, string][] = [
  ['auto', 'Best for each PDU'],
  ['hold', 'Hold'],
  ['first-order', 'First order'],
  ['second-order', 'Second order'],
  ['constant-turn', 'Constant turn'],
  ['decaying-acceleration', 'Decaying acceleration'],
  [1, 'DIS 1, static'],
  [2, 'DIS 2, FPW'],
  [3, 'DIS 3, RPW'],
  [4, 'DIS 4, RVW'],
  [5, 'DIS 5, FVW'],
  [6, 'DIS 6, FPB'],
  [7, 'DIS 7, RPB'],
  [8, 'DIS 8, RVB'],
  [9, 'DIS 9, FVB'],
]

export const SMOOTHERS: readonly [Smoother, string][] = [
  ['snap', 'Snap'],
  ['linear', 'Linear'],
  ['quadratic', 'Quadratic'],
  ['cubic', 'Cubic'],
  ['shadow', 'Shadow following'],
]

export const BLEND_SCALE: Scale = {
  stops: [20, 50, 75, 100, 150, 200, 250, 300, 400, 500, 750, 1000],
  format: formatMs,
}
export const DELAY_SCALE: Scale = linearScale(500, 10, formatMs)
