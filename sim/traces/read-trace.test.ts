import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ReckonError } from '../../peer/api/error.js'
import { readTrace } from './read-trace.js'
import { MAX_FILE_BYTES } from './text.js'

const CLEAN = 't,id,x,y,z\n0,a,1.5,2,-3\n0.25,a,2.5,2,-3.25\n0.5,a,3.5,2.125,-3.5\n'
const EXPECTED = [
  { id: 'a', timesS: [0, 0.25, 0.5], positions: [1.5, 2, -3, 2.5, 2, -3.25, 3.5, 2.125, -3.5] },
]
const read = (content, options = {}) => readTrace(content, 'lap.csv', options)
const lines = CLEAN.trim().split('\n')
const withHeader = (header) => [header, ...lines.slice(1)].join('\n')
const withTimes = (times, name = 't') =>
  lines.map((line, i) => line.replace(/^[^,]*/, [name, ...times][i])).join('\n')
const inCentimetres = 't,id,x,y,z\n0,a,150,200,-300\n0.25,a,250,200,-325\n0.5,a,350,212.5,-350'
const decimalCommas = CLEAN.replaceAll(',', ';').replaceAll('.', ',')

describe('gives the same result as a clean file with', () => {
  test.each(
    Object.entries({
      'nothing changed': CLEAN,
      'semicolons and decimal commas': decimalCommas,
      'tabs and decimal commas': decimalCommas.replaceAll(';', '\t'),
      'quoted decimal commas': decimalCommas.replace(/[^;\n]+/g, '"$&"').replaceAll(';', ','),
      tabs: CLEAN.replaceAll(',', '\t'),
      'aligned spaces': CLEAN.replaceAll(',', '   '),
      'a byte-order mark': Buffer.from(`\uFEFF${CLEAN}`),
      'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
      'big-endian UTF-16 without a mark': Buffer.from(CLEAN, 'utf16le').swap16(),
      'a Windows-1252 title': Buffer.from(`Côte d'Azur\n${CLEAN}`, 'latin1'),
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
      'quotes after spaces': CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ', '),
      'a title and comments': `Lap "one, x; y\n# columns: t, x, y, z\n\nRate,4\n${CLEAN}# the end\n`,
      'a commented header': `# ${CLEAN}`,
      'empty rows': CLEAN.replaceAll('\n', '\n\n,,,,\n  \n'),
      'an extra column with line breaks': lines
        .map((line) => `${line},"a\nb"`)
        .join('\n')
        .replace('"a\nb"', 'note'),
      'reordered columns': lines.map((line) => line.split(',').reverse().join(',')).join('\n'),
      'unsorted and repeated rows': [lines[0], lines[3], lines[1], lines[2], lines[1]].join('\n'),
      capitals: withHeader('Time, ID, X, Y, Z'),
      'usual names': withHeader('timestamp,entity_id,pos_x,pos_y,pos_z'),
      'names with units': withHeader('Time (s),Name,Position X [m],positionY,position.z'),
      'typographic minus signs': CLEAN.replaceAll('-', '−'),
      'epoch seconds': withTimes(['1700000000.1', '1700000000.35', '1700000000.6']),
      'epoch milliseconds': withTimes(['1700000000100', '1700000000350', '1700000000600']),
      'epoch nanoseconds': withTimes(['1700000000100000000', '1700000000350000000', '1700000000600000000']),
      'milliseconds named in the header': withTimes(['1000', '1250', '1500'], 'timeMs'),
      'ISO times across midnight and zones': withTimes([
        '2024-02-29T23:59:59.75Z',
        '2024-03-01T05:30:00+05:30',
        '2024-02-29 19:00:00.250-0500',
      ]),
      'times of day': withTimes(['9:59:59.75', '10:00:00', '10:00:00.25']),
      'twelve hours': withTimes(['12:59:59.75 PM', '1:00:00 PM', '1:00:00.25 pm']),
      'the day first': withTimes(['12/05/2024 23:59:59.75', '13/05/2024 00:00', '13/05/2024 00:00:00.25']),
      'the month first': withTimes([
        '5/12/2024 11:59:59.75 PM',
        '5/13/2024 12:00 AM',
        '5/13/2024 12:00:00.25 AM',
      ]),
      'dotted dates': withTimes(
        ['01.02.2024 23:59:59.75', '02.02.2024 00:00', '02.02.2024 00:00:00.25'],
        'Date',
      ),
      'one date that reads both ways': withTimes(['00', '00.25', '00.5'].map((s) => `01/02/2024 10:00:${s}`)),
      'a date beside the time': withTimes(
        ['2024/12/31,23:59:59.75', '2025/01/01,00:00:00', '2025/01/01,00:00:00.25'],
        'Date,Time',
      ),
      'a date in words beside the time': withTimes(
        ['00', '00.25', '00.5'].map((s) => `May 1,10:00:${s}`),
        'date,time',
      ),
      'units in the cells':
        't,id,x,y,z (m)\n0ms,a,150 cm,2 m,-3\n250ms,a,250 cm,2 m,-3.25\n500ms,a,350 cm,2.125 m,-3.5',
      'thousands that can be nothing else':
        't;id;x_mm;y_mm;z_mm\n0;a;1.500,0;2 000;-3.000,0\n0,25;a;2.500,0;2 000;-3.250,0\n0,5;a;3.500,0;2 125;-3.500,0',
      'a suffix on every name': withHeader('t_rig_shifted,id_rig,x_rig,y_rig,z_rig'),
      'a unit in a title': `Lap one\nLength Units,Centimeters,Speed Units,km/h\n${inCentimetres}`,
      'a unit in a comment': `# All positions are in cm, and speeds in m/s\n${inCentimetres}`,
      'a unit below its label': `Rate,Units\n4,cm\n${inCentimetres}`,
      'a row of units above the header': `s,,cm,cm,cm\n${inCentimetres}`,
      'a unit in a name, which overrules the title': `Units: mm\n${withHeader('t,id,x (m),y (m),z (m)')}`,
      'a title that only mentions units': `Units in use at 5 m/s, 3 km from home\n${CLEAN}`,
      'a time unit in a comment': `# time unit: ms\n${withTimes(['0', '250', '500'])}`,
      'a rate in the title': `Frame rate: 4 Hz\n${withTimes(['7', '8', '9'], 'frame')}`,
      'microseconds in Windows-1252': Buffer.from(withTimes(['0', '250000', '500000'], 't (µs)'), 'latin1'),
      'names from ROS': withHeader(
        '%time,id,field.pose.pose.position.x,field.pose.pose.position.y,field.pose.pose.position.z',
      ),
      'decorated names': withHeader('gps_time,id,CarPosX,CarPosY,CarPosZ'),
      'units spelled out': withHeader('timeInSeconds,id,x_center,y_center,z_center'),
      'a row of units':
        't,id,x,y,z\nms,,cm,cm,cm\n0,a,150,200,-300\n250,a,250,200,-325\n500,a,350,212.5,-350',
    }),
  )('%s', (_, content) => {
    expect(read(content).entities).toEqual(EXPECTED)
  })
})

describe('stops with the file, the line and the cause at', () => {
  const rows = (count) => Array.from({ length: count }, (_, i) => `${i / 10},1,${(20 + i / 8).toFixed(3)}`)
  test.each([
    ['a cut row', `${CLEAN}0.75,a,4`, /line 5: the row is cut short: 3 cells where 5/],
    ['a cut last number', `t,x,y\n${rows(20).join('\n').slice(0, -5)}`, /line 21: .* cut off .* "2"/],
    ['text in a number', CLEAN.replace('2.5', '2.5q'), /line 3: "x" is "2.5q", which is not a number/],
    ['a unit in one cell', CLEAN.replace('2.5', '2.5 ft'), /line 3: "x" is "2.5 ft", but line 2 has no unit/],
    [
      'two units for a column',
      't,x (m),y\n0,1 ft,0\n1,2 ft,0',
      /line 1: .* is in m, but its cells are in ft/,
    ],
    ['an unknown unit in a row of units', `s,,m,m,yards up\n${CLEAN}`, /"z" is in "yards up"/],
    ['hexadecimal', CLEAN.replace('2.5', '0x10'), /line 3: "x" is "0x10"/],
    ['an overflowing number', CLEAN.replace('2.5', '1e999'), /line 3: "x" is "1e999"/],
    ['a stand-in for no value', CLEAN.replace('2.5', '3.4e38'), /line 3: .* too large/],
    ['one empty coordinate', CLEAN.replace('2.5', ''), /line 3: "x" is empty/],
    ['a spreadsheet error in the first cell', CLEAN.replace('0.25', '#REF!'), /line 3: "t" is "#REF!"/],
    ['a fault below a cell of two lines', 't,x,y,note\n0,0,0,"a\nb"\n1,?,0,c', /line 4: "x" is "\?"/],
    ['an open quote', CLEAN.replace('0.25,a', '0.25,"a'), /line 3: a quoted cell/],
    ['decimal commas between commas', CLEAN.replaceAll('.', ','), /line 2: the row has 6 cells/],
    [
      'two decimal marks',
      decimalCommas.replace('2,5', '2.500'),
      /line 3: "2.500" has a point, but "1,5" on line 2/,
    ],
    ['what may be thousands', 't\tx\ty\n0\t1,250\t0\n1\t1,300\t0', /line 2: .* decimals or thousands/],
    ['times that look like milliseconds', withTimes(['0', '16', '32']), /line 2: .* 16 apart.*--time-unit/],
    [
      'dates that read both ways',
      withTimes(['01/02/2024 23:59:59', '02/02/2024 00:00:00', '02/02/2024 00:00:01']),
      /line 2: "01\/02.*the day or the month first/,
    ],
    ['a date that does not exist', withTimes(['2023-02-30T10:00:00Z', '0', '0']), /line 2: .*not a time/],
    [
      'mixed zones',
      withTimes(['2024-01-01T10:00:00Z', '2024-01-01T10:00:01', '']),
      /line 3: .*without a time zone/,
    ],
    ['a time of day past midnight', withTimes(['23:59:59', '00:00:00', '00:00:01']), /line 3: .*another day/],
    ['two entities and no id', 't,car,x,y\n0,a,0,0\n0,b,1,1', /line 3: .*same time on line 2.*id=NAME/],
    [
      'two entities that take turns, and no id',
      `t,car,x,y\n${rows(20)
        .map((_, i) => `${i / 20},${i % 2},${(i % 2) * 9 + i / 10},0`)
        .join('\n')}`,
      /line 2: .*several entities.*id=NAME/,
    ],
    ['thousands separators', CLEAN.replace('2.5', '"1,002,500"'), /line 3: .*without thousands separators/],
    ['ids that number the rows', 'id,t,x,y\n1,0,0,0\n2,1,1,1', /only numbers the rows/],
    ['two columns for x', 't,x,pos_x,y\n0,0,0,0', /line 1: "x" and "pos_x" could both be x/],
    ['pixels', withHeader('t,id,x (px),y (px),z (px)'), /line 1: "x \(px\)" is in "px".*--units/],
    ['degrees times ten million', 't,lat,lon\n0,451000000,137000000\n1,0,0', /line 2: .*decimal degrees/],
    ['degrees under other names', 't,x (deg),y (deg)\n0,1,2\n1,1,2', /line 1: .*--columns lat=NAME,lon=NAME/],
    [
      'two units in the title',
      `Units: mm\nLengths in cm\n${CLEAN}`,
      /line 2: .*both mm and cm; pass --units/,
    ],
    ['a hole of zeros', CLEAN.replace('2.5', '\0\0\0'), /line 3: a zero byte/],
    ['a line with no end', `${CLEAN}${','.repeat(1_000_001)}`, /line 5: .*over the limit of 1,000,000/],
    ['no times', 'x,y\n0,0\n1,1', /line 1: no column holds times; pass --rate/],
    ['no header', lines.slice(1).join('\n'), /line 1: no header/],
    [
      'a header sorted into the rows',
      [lines[1], lines[0], lines[2]].join('\n'),
      /line 1: a row of data stands/,
    ],
    ['only a header', lines[0], /line 1: there are no rows/],
    ['three parts of a quaternion', 't,x,y,z,qx,qy,qz\n0,0,0,0,0,0,0', /line 1: the orientation lacks qw/],
    ['a quaternion of no length', 't,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,0', /line 2: .*not a unit quaternion/],
    ['twelve numbers that are no pose', '1 2 3 4 5 6 7 8 9 10 11 12', /line 1: .*not a KITTI pose/],
    ['an empty file', ' \n', /the file is empty/],
    ['a workbook', Buffer.from('PK\x03\x04...'), /spreadsheet/],
    ['a file over the limit', new Uint8Array(MAX_FILE_BYTES + 1), /257 MB is over the limit of 256 MB/],
  ])('%s', (_, content, message) => {
    expect(() => read(content)).toThrow(message)
    expect(() => read(content)).toThrow(/^lap\.csv[,:]/)
  })
})

test('says when a name has letters that are not UTF-8, since two such names can become one', () => {
  const [one, other] = [CLEAN.replaceAll(',a,', ',Zoé,'), '0,Zoë,9,9,9\n0.25,Zoë,8,9,9\n']
  expect(read(Buffer.from(one, 'latin1')).assumptions.join()).toMatch(/"Zo\uFFFD" are one entity.* as UTF-8/)
  expect(() => read(Buffer.from(one + other, 'latin1'))).toThrow(/could not be read; save the file as UTF-8/)
  expect(read(Buffer.from(one + other)).assumptions.join()).not.toContain('UTF-8')
})

test('never shows a terminal the control characters of a file', () => {
  expect(() => read(CLEAN.replace('2.5', '\x1b[2J'))).toThrow('"\uFFFD[2J"')
})

test('either reads a damaged file to finite numbers or names it in a ReckonError', () => {
  const damage = fc.tuple(fc.nat(CLEAN.length), fc.nat(4), fc.stringMatching(/^[-,;"#.e0-9x\n\t :{]{0,4}$/))
  fc.assert(
    fc.property(damage, ([at, removed, inserted]) => {
      try {
        const { entities } = read(CLEAN.slice(0, at) + inserted + CLEAN.slice(at + removed))
        return entities.every((entity) => [...entity.timesS, ...entity.positions].every(Number.isFinite))
      } catch (error) {
        return error instanceof ReckonError && error.message.startsWith('lap.csv')
      }
    }),
    { seed: 1, numRuns: 500 },
  )
})

describe('what a file does not say', () => {
  test('is set by options, and reported', () => {
    const trace = read('Bild;Wagen;Ost;Nord;z\n10;7;100;200;300\n12;7;100;200;400\n', {
      units: 'cm',
      up: 'z',
      rate: 25,
      columns: { frame: 'bild', id: 'Wagen', x: 'Ost', y: 'Nord' },
    })
    expect(trace.entities).toEqual([{ id: '7', timesS: [0, 0.08], positions: [1, 3, -2, 1, 4, -2] }])
    expect(trace.assumptions).toEqual(['25 frames a second', 'positions are in cm', 'z is up'])
  })

  test('ids that only look different are one entity', () => {
    expect(read('t,id,x,y\n0,red car,0,0\n1,red\u00a0car,1,0\n0,7,0,0\n1,7.0,1,0').entities).toHaveLength(2)
  })

  test('2D data lies on the ground', () => {
    expect(read('t,x,y\n0,1,2\n1,3,4').entities[0].positions).toEqual([1, 0, -2, 3, 0, -4])
    expect(read('t,x,z\n0,1,2\n1,3,4').entities[0].positions).toEqual([1, 0, 2, 3, 0, 4])
  })

  test.each(['height', 'Alt', 'altitude (m)', 'elevation'])('%s beside two axes points up', (name) => {
    const positions = (header) => read(`${header}\n0,1,2,3\n1,4,5,6\n`).entities[0].positions
    expect(positions(`t,x,y,${name}`)).toEqual([1, 3, -2, 4, 6, -5])
    expect(positions(`t,x,z,${name}`)).toEqual([1, 3, 2, 4, 6, 5])
  })

  test.each([
    ['z', {}],
    ['width', {}],
    ['note', { columns: { z: '' } }],
  ])('a height beside %s is not used, given %o', (name, options) => {
    const trace = read(`t,x,y,height,${name}\n0,1,2,3,4\n1,4,5,6,7\n`, options)
    expect(trace.assumptions.join()).toContain('not used: "height"')
  })

  test('a last row with no newline may be cut', () => {
    const warns = (content) => read(content).assumptions.join().includes('last row may be cut')
    expect([CLEAN.trim(), CLEAN, `${CLEAN}  `, `${CLEAN}# lap 2`].map(warns)).toEqual([
      true,
      false,
      false,
      false,
    ])
  })

  test('columns that are not used are named', () => {
    const trace = read('t,x,y,z,rot_x,rot_y,rot_z\n0,0,0,0,0,90,0\n1,1,0,0,0,90,0')
    expect(trace.assumptions).toContain('not used: "rot_x", "rot_y", "rot_z"')
  })

  test('a short gap is bridged, and during a long one the entity is away', () => {
    const trace = read('t,x,y\n0,0,0\n0.1,1,0\n0.2,,\n1,2,0\n1.1,3,0\n3600,9,0\n3600.1,9,0')
    expect(trace.entities.map((entity) => entity.timesS)).toEqual([
      [0, 0.1, 1, 1.1],
      [2.1, 2.2],
    ])
    expect(trace.assumptions.join()).toMatch(/1 row with no position.*away during 1 gap.*skipped 3597.9 s/)
  })
})

describe('pose files', () => {
  // One metre east, two north and three up, turned a quarter to the left about the vertical.
  const half = Math.SQRT1_2
  const tum = `1305031098.5 1 2 3 0 0 ${half} ${half}\n1305031098.6 1 2 3 0 0 ${half} ${half}\n`
  const eurocRow = `,1,2,3,${half},0,0,${half},9\n`
  const eurocHeader =
    '#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]'

  test.each([
    ['tum', `# ground truth\n# timestamp tx ty tz qx qy qz qw\n${tum}`],
    ['tum', `# timestamp tx ty tz qx qy qz qw of the camera\n${tum}`],
    ['tum', tum],
    ['euroc', `${eurocHeader}\n1403715524900000000${eurocRow}1403715525000000000${eurocRow}`],
    ['kitti', '0 0 -1 1 0 1 0 -3 1 0 0 2\n'.repeat(2)],
  ])('%s is detected, and turned to y up', (format, content) => {
    const { format: detected, entities } = read(content)
    expect(detected).toBe(format)
    expect(entities[0].timesS).toEqual([0, 0.1])
    expect(entities[0].positions.slice(0, 3)).toEqual([1, 3, -2])
    const [x, y, z, w] = entities[0].orientations
    expect([x, y * Math.sign(w), z, Math.abs(w)]).toEqual(
      [0, half, 0, half].map((part) => expect.closeTo(part, 9)),
    )
  })
})
