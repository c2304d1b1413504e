import { describe, expect, test } from 'vitest'
import { readTrace } from './read-trace.js'

const read = (lines, options = {}) => readTrace(`${lines.join('\n')}\n`, 'take.csv', options)
const positionsById = (trace) =>
  Object.fromEntries(trace.entities.map(({ id, positions }) => [id, positions]))

describe('a set of columns for each entity', () => {
  const MOTIVE = [
    'Format Version,1.23,Take Name,walk,Capture Frame Rate,120.000000,Length Units,Millimeters,Coordinate Space,Global',
    '',
    ',Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body Marker,Rigid Body Marker,Rigid Body Marker,Marker,Marker,Marker',
    ',Name,Box,Box,Box,Box,Box,Box,Box,Box,Box:Top,Box:Top,Box:Top,Box:Top,Box:Top,Box:Top',
    ',ID,1,1,1,1,1,1,1,1,2,2,2,3,3,3',
    ',,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error,Position,Position,Position,Position,Position,Position',
    'Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z,X,Y,Z',
    '0,0.0,0,1,0,0,100,200,300,0.1,10,20,30,11,21,31',
    '1,0.1,0,1,0,0,200,200,300,0.1,20,20,30,,,',
    '2,0.2,0,1,0,0,300,200,300,0.1,30,20,30,31,21,31',
  ]

  test('in OptiTrack Motive, with its unit, its rotations and a hidden marker', () => {
    const trace = read(MOTIVE)
    expect(positionsById(trace)).toEqual({
      Box: [0.1, 0.2, 0.3, 0.2, 0.2, 0.3, 0.3, 0.2, 0.3],
      'Box:Top (Rigid Body Marker)': [0.01, 0.02, 0.03, 0.02, 0.02, 0.03, 0.03, 0.02, 0.03],
      'Box:Top': [0.011, 0.021, 0.031, 0.031, 0.021, 0.031],
    })
    expect(trace.entities[0].orientations.slice(0, 4)).toEqual([0, 1, 0, 0])
    expect(trace.assumptions.join()).toMatch(/positions are in mm.*each set of columns is an entity: "Box"/)
  })

  test('also with empty rows between its rows of names', () => {
    expect(read(MOTIVE.flatMap((line) => [line, ',,,'])).entities).toEqual(read(MOTIVE).entities)
  })

  test('also with the axes in another order', () => {
    const trace = read([',a,a,b,b', 't,Z,X,Z,X', '0,2,1,4,3', '1,6,5,8,7'])
    expect(positionsById(trace)).toEqual({ a: [1, 0, 2, 5, 0, 6], b: [3, 0, 4, 7, 0, 8] })
  })

  test('of which one can be chosen by its places', () => {
    const trace = read(MOTIVE, { columns: { x: '11', y: '12', z: '13' } })
    expect(positionsById(trace)).toEqual({ '': [0.01, 0.02, 0.03, 0.02, 0.02, 0.03, 0.03, 0.02, 0.03] })
  })

  test('in Vicon Nexus, with its rate', () => {
    const trace = read(
      [
        'Trajectories',
        '100',
        ',,Ann:Heel,,,Ann:Toe,,,',
        'Frame,Sub Frame,X,Y,Z,X,Y,Z',
        ',,mm,mm,mm,mm,mm,mm',
        '1,0,1000,0,30,2000,0,40',
        '2,0,1010,0,30,2010,0,40',
      ],
      { up: 'z' },
    )
    expect(positionsById(trace)).toEqual({
      'Ann:Heel': [1, 0.03, 0, 1.01, 0.03, 0],
      'Ann:Toe': [2, 0.04, 0, 2.01, 0.04, 0],
    })
    expect(trace.durationS).toBe(0.01)
  })

  test.each([
    ['t,ball_x,ball_z,keeper_x,keeper_z,ball_vel_x,ball_vel_z', ['ball', 'keeper']],
    ['t,x1,z1,x2,z2,vx1,vz1', ['1', '2']],
    ['t,Head.position.x,Head.position.z,HandPosX,HandPosZ,Head.rotation.x,Head.rotation.z', ['head', 'hand']],
  ])('under the names %s', (header, [first, second]) => {
    expect(positionsById(read([header, '0,1,2,3,4,9,9', '1,5,6,7,8,9,9']))).toEqual({
      [first]: [1, 0, 2, 5, 0, 6],
      [second]: [3, 0, 4, 7, 0, 8],
    })
  })
})

describe('latitude and longitude', () => {
  // At 45° on WGS 84, a degree of latitude is 111,132 m long and one of longitude 78,847 m.
  const EXPECTED = [0, 0, 0, 78.847, 5, -111.132].map((value) => expect.closeTo(value, 2))
  const ROWS = ['2024-05-01T10:00:00Z,45,13.7,10', '2024-05-01T10:00:01Z,45.001,13.701,15']

  test.each([
    ['time,lat,lon,ele', {}],
    ['time,Latitude (°),Longitude (°),Altitude (m)', {}],
    ['GPS Time,GPS Latitude,GPS Longitude,height', {}],
    ['timestamp,location-lat,location-long,elevation', {}],
    ['time,lat,lon,ele', { x: 'lon', y: 'lat' }],
    ['time,lat,lon,ele', { x: 'lat', z: 'lon' }],
    ['Zeit,Breite,Länge,Höhe', { time: 'Zeit', lat: 'Breite', lon: 'Länge', z: 'Höhe' }],
  ])('become metres east, up and south under %s, given %o', (header, columns) => {
    const text = [header, ...ROWS].join('\n')
    for (const content of [text, Buffer.from(text, 'latin1')]) {
      expect(readTrace(content, 'drive.csv', { columns }).entities[0].positions).toEqual(EXPECTED)
    }
  })

  test.each([
    ['t,lat,lon', '45° S,13.7° W', '44.999° S,13.699° W'],
    ['t,lat,lon', 'S45,W13.7', 'S44.999,W13.699'],
    ['t,lat,N/S,lon,E/W', '45,S,13.7,W', '44.999,S,13.699,W'],
  ])('take compass letters under %s, as in %s', (header, first, second) => {
    const [{ positions }] = read([header, `0,${first}`, `1,${second}`]).entities
    expect(positions.slice(3)).toEqual([78.848, 0, -111.132].map((value) => expect.closeTo(value, 1)))
    expect(() => read(['t,lat,lon', '0,13 E,45 E'])).toThrow('"lat" is "13 E", where only N or S can stand')
  })

  test('under X and Y are not taken for metres, and both pieces of advice work', () => {
    const walk = ['t,X,Y,Z', '0,13.7,45,10', '1,13.70001,45.00001,11', '2,13.70002,45.00002,12']
    expect(() => read(walk)).toThrow(/"X" and "Y" look like degrees.*--columns lon=2,lat=3.*--units m/)
    const end = (options) => read(walk, options).entities[0].positions.slice(6)
    expect(end({ columns: { lon: '2', lat: '3' } })).toEqual(
      [1.577, 2, -2.223].map((m) => expect.closeTo(m, 2)),
    )
    expect(end({ units: 'm' })).toEqual([13.70002, 45.00002, 12])
  })

  const FLIGHT = [
    '#yyyy-mm-dd, hh:mm:ss, degrees, degrees, ft Baro, ft msl, ft wgs',
    'Lcl Date, Lcl Time, Latitude, Longitude, AltB, AltMSL, AltGPS',
    '2024-05-01, 23:59:57, , , 90, , ',
    '2024-05-01, 23:59:58, 0, 0, 90, 0, 0',
    '2024-05-01, 23:59:59, 45, 13.7, 90, 100, 50',
    '2024-05-02, 00:00:00, 45, 13.7, 290, 200, 350',
  ]

  test('in a flight log climb by the height above the sea, in its feet, once there is a fix', () => {
    const { entities, assumptions } = read(FLIGHT)
    expect(entities).toEqual([{ id: '', timesS: [0, 1], positions: [0, 0, 0, 0, 30.48, 0] }])
    expect(assumptions).toContain('heights are "AltMSL", in ft')
    expect(read(FLIGHT, { columns: { z: 'AltB' } }).entities[0].positions[4]).toBe(60.96)
  })

  test('take any one height, ask which of two, and say when there is none', () => {
    const under = (names) => read([`t,lat,lon,${names}`, '0,45,13.7,0,0', '1,45,13.7,10,20'])
    expect(under('max_altitude,height_above_takeoff(feet)').entities[0].positions[4]).toBe(6.096)
    expect(() => under('baro_alt,radar_alt')).toThrow('"baro_alt" and "radar_alt" could both be z')
    expect(under('a,b').assumptions.join()).toContain('no column is a height')
  })

  test('do not jump at the date line', () => {
    const [{ positions }] = read(['t,lat,lon', '0,45,179.9995', '1,45,-179.9995']).entities
    expect(positions[3]).toBeCloseTo(78.847, 2)
  })

  const GPX = `
<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="urn:g">
  <metadata><time>2020-01-01T00:00:00Z</time></metadata>
  <wpt lat="1" lon="1"><name>Home</name></wpt>
  <trk><name><![CDATA[Ann & Bo]]></name>
    <trkseg><trkpt lat="45" lon="13.7"><ele>10</ele><time>2024-05-01T10:00:00Z</time><name>start</name></trkpt></trkseg>
    <trkseg>
      <trkpt lat="46" lon="13"/>
      <trkpt lon='13.701' lat='45.001'><ele> 15 </ele><time>2024-05-01T12:00:01+02:00</time>
        <extensions><g:time>7</g:time></extensions></trkpt>
    </trkseg>
  </trk>
  <trk><trkseg>
    <trkpt lat="45" lon="13.7"><time>2024-05-01T10:00:00.5Z</time></trkpt>
    <trkpt lat="45" lon="13.7"><ele>12</ele><time>2024-05-01T10:00:02Z</time></trkpt>
  </trkseg></trk>
</gpx>`

  test('in GPX give an entity for each track', () => {
    const { entities, variant, assumptions } = readTrace(GPX, 'drive.gpx')
    expect(entities).toEqual([
      { id: 'Ann & Bo', timesS: [0, 1], positions: EXPECTED },
      { id: 'track 2', timesS: [0.5, 2], positions: [0, 2, 0, 0, 2, 0] },
    ])
    expect(variant).toBe('gpx')
    expect(assumptions).toContain('left out 1 point with no time')
  })

  const untimed = GPX.replace(/<time>.*?<\/time>/g, '')
  test.each([
    ['a cut file', GPX.slice(0, -30), /line 16: broken XML: unclosed tag/],
    ['text for a number', GPX.replace('45.001', '45,001'), /line 10: lat is "45,001"/],
    ['a time that is none', GPX.replace('2024-05-01T10:00:00Z', 'noon'), /line 7: "noon" is not a time/],
    ['no times', untimed, /line 7: no point has a time; pass --rate/],
    ['only a route', '<gpx><rte><rtept lat="1" lon="1"/></rte></gpx>', /no track/],
    ['other XML', '<?xml version="1.0"?><kml/>', /"kml", not GPX/],
    ['elements without end', `<gpx>${'<a>'.repeat(200)}`, /over 100 elements deep/],
  ])('in GPX stop at %s', (_, content, message) => {
    expect(() => readTrace(content, 'drive.gpx')).toThrow(message)
  })

  test('in GPX without times take a rate', () => {
    expect(readTrace(untimed, 'drive.gpx', { rate: 2 }).entities[0].timesS).toEqual([0, 0.5, 1])
  })
})

describe('a repeated time', () => {
  const walk = (timeOf, xOf = (i) => i / 100) =>
    Array.from({ length: 200 }, (_, i) => `${1311868163 + timeOf(i) / 100} ${xOf(i)} 1 1.5 0 0 0 1`)
  const once = (i) => (i === 100 ? 99 : i)

  test('that is rare is left out, and listed', () => {
    const { entities, assumptions } = read(walk(once, (i) => i / 10))
    expect(entities[0].timesS).toHaveLength(199)
    expect(assumptions).toContain('left out 1 row with a repeated time (line 101)')
  })

  test.each([5, -5])('that is far away, at %d, gives way to the row on the path', (strayX) => {
    const { entities, assumptions } = read(walk(once, (i) => (i === 100 ? strayX : i / 100)))
    expect(entities[0].positions).not.toContain(strayX)
    expect(assumptions).toContain('left out 1 row with a repeated time (line 101)')
  })

  test('that is frequent is an error, whose advice works', () => {
    const rounded = walk((i) => i - (i % 2))
    expect(() => read(rounded)).toThrow(
      /rows, or space the rows evenly with --columns time=,frame= --rate HZ$/,
    )
    expect(read(rounded, { columns: { time: '', frame: '' }, rate: 100 }).durationS).toBe(1.99)
  })
})

describe('a row that cannot be read', () => {
  const log = (isBad, bad) => [
    't,x,y',
    ...Array.from({ length: 300 }, (_, i) => (isBad(i) ? bad : `${i},${i},0`)),
  ]

  test.each(['7,err,0', '7,1', '7,1,2,3', 't,x,y,'.repeat(2)])(
    'is left out and listed if it is rare: %s',
    (bad) => {
      const { entities, assumptions } = read(log((i) => i === 7, bad))
      expect(entities[0].timesS).toEqual([...Array(300).keys()].filter((second) => second !== 7))
      expect(assumptions.join()).toContain('left out 1 row that could not be read (line 9: ')
    },
  )

  test('stops the file if there are more than one in a hundred', () => {
    expect(() => read(log((i) => i % 70 === 7, '7,err,0'))).toThrow('line 9: "x" is "err"')
  })
})

test.each([
  [['0,1,2', '1,3,4'], /--columns time=1,x=2,y=3/, { time: '1', x: '2', y: '3' }],
  [['a,b,c', '0,1,2', '1,3,4'], /--columns time=1,x=2,y=3/, { time: '1', x: '2', y: '3' }],
  [['t,x,x,y', '0,1,9,2', '1,3,9,4'], /--columns x=2/, { x: '2' }],
  [
    ['t,id,local_x,local_y,global_x,global_y', '0,a,1,2,9,9', '1,a,3,4,9,9'],
    /"local" and "global" could both.*--columns x=NAME,y=NAME/,
    { x: 'local_x', y: 'local_y' },
  ],
])('the advice for %j works', (lines, advice, columns) => {
  expect(() => read(lines)).toThrow(advice)
  expect(read(lines, { columns }).entities[0].positions).toEqual([1, 0, -2, 3, 0, -4])
})
