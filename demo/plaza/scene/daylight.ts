import { Color, DirectionalLight, Fog, HemisphereLight } from 'three'
import type { Stage } from '../../common/stage.js'
import { PALETTE } from './model.js'

/** Replaces the stage's own lights by an afternoon sun, with cool light from the sky in its shadows. */
export function lightByDay({ scene, renderer }: Stage): void {
  const sun = new DirectionalLight('#fff1da', 2.2)
  sun.position.set(-17, 27, 21)
  sun.castShadow = true
  sun.shadow.mapSize.set(2048, 2048)
  Object.assign(sun.shadow, { normalBias: 0.05, bias: -0.0003, radius: 2 })
  Object.assign(sun.shadow.camera, { left: -26, right: 26, top: 24, bottom: -20, near: 10, far: 70 })
  renderer.shadowMap.enabled = true

  scene.clear().add(sun, new HemisphereLight('#dde6ff', '#ffe6cc', 2.05))
  scene.background = new Color(PALETTE.sky)
  scene.fog = new Fog(PALETTE.sky, 35, 120)
}
