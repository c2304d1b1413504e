import { IcosahedronGeometry, InstancedMesh, Matrix4, MeshBasicMaterial } from 'three'
import { FOUNTAIN, FOUNTAIN_STEM } from '../game/layout.js'
import { scatter } from './model.js'

const JETS = 8
const DROPS = 240
const FLIGHT_MS = 1500

/** The fountain's water. It is a function of room time, so every tab shows the same drops. */
export class Spray extends InstancedMesh {
  private readonly placement = new Matrix4()

  constructor() {
    super(new IcosahedronGeometry(0.04), new MeshBasicMaterial({ color: '#e4fbff' }), DROPS)
    this.position.set(FOUNTAIN.x, FOUNTAIN_STEM.top, FOUNTAIN.z)
    this.frustumCulled = false
  }

  update(roomMs: number): void {
    for (let drop = 0; drop < DROPS; drop++) {
      const age = (roomMs / FLIGHT_MS + drop / DROPS) % 1
      const bearing = (2 * Math.PI * (drop + 0.06 * scatter(drop))) / JETS
      const y = 4.6 * age - 6.15 * age * age
      this.placement.makeTranslation(1.6 * age * Math.cos(bearing), y, 1.6 * age * Math.sin(bearing))
      this.setMatrixAt(drop, this.placement)
    }
    this.instanceMatrix.needsUpdate = true
  }
}
