import type { Room } from 'reckon-mesh'

/**
 * Two nodes that share a local clock each fly one entity on a winding course at about 9 m/s. The list that
 * this returns grows by the distance between what the other draws and the truth, at every step.
 *
 * Its source is sent to a browser, so it may use nothing from outside itself.
 */
export function playDuet(a: Room, b: Room): number[] {
  const errorsM: number[] = []
  for (const [owner, watcher, phaseS] of [[a, b, 0] as const, [b, a, 100] as const]) {
    const entity = owner.spawn({ position: { x: 0, y: 0, z: 0 } })
    let t = phaseS
    owner.onStep((dtS, timeMs) => {
      t += dtS
      const position = { x: 10 * Math.sin(0.9 * t) + Math.sin(3.1 * t), y: 0, z: 6 * Math.cos(1.3 * t) }
      const velocity = {
        x: 9 * Math.cos(0.9 * t) + 3.1 * Math.cos(3.1 * t),
        y: 0,
        z: -7.8 * Math.sin(1.3 * t),
      }
      entity.move({ position, velocity })
      watcher.update(timeMs)
      const drawn = watcher.replicas.get(entity.id)?.position
      if (drawn) errorsM.push(Math.hypot(drawn.x - position.x, drawn.z - position.z))
    }, 60)
  }
  return errorsM
}
