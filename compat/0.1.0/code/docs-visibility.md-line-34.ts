import { joinRoom, type Vec3 } from 'reckon-mesh'
declare const viewpoint: Vec3

// 4 cm nearby, and about 40 cm at the edge
await joinRoom({ threshold: 0.04, visibility: { viewpoint, radius: 60, fullDetailRadius: 5 } })
