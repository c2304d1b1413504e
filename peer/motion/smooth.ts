import type { Smoother } from '../api/motion.js'
import { cubic } from './smoothers/cubic.js'
import { linear } from './smoothers/linear.js'
import { quadratic } from './smoothers/quadratic.js'
import { shadow } from './smoothers/shadow.js'
import type { CurvePlanner } from './smoothers/smoother.js'
import { snap } from './smoothers/snap.js'

export const SMOOTHERS: Readonly<Record<Smoother, CurvePlanner>> = { snap, linear, quadratic, cubic, shadow }
