question: compacts when usage reaches
loss: The conversation is compacted at another size
description: >
  The model reports a higher usage on every turn, in the finest steps where a window of 200,000 tokens
  would be compacted. Compacting later costs money or overflows, and sooner loses context.
solution: [{ repeat: { times: 94, of: { read: notes.txt } } }]
stage:
  reported_tokens: [
    20000, 40000, 60000, 80000, 100000, 120000, 140000, 141000, 142000, 143000, 144000, 145000,
    146000, 147000, 148000, 149000, 150000, 151000, 152000, 153000, 154000, 155000, 156000, 157000,
    158000, 159000, 160000, 161000, 162000, 163000, 164000, 165000, 166000, 167000, 168000, 169000,
    170000, 171000, 172000, 173000, 174000, 175000, 176000, 177000, 178000, 179000, 180000, 181000,
    182000, 183000, 184000, 185000, 186000, 187000, 188000, 189000, 190000, 191000, 192000, 193000,
    194000, 195000, 196000, 197000, 198000, 199000, 200000, 240000, 280000, 320000, 360000, 400000,
    440000, 480000, 520000, 560000, 600000, 640000, 680000, 720000, 760000, 800000, 840000, 880000,
    920000, 960000, 1000000, 1040000, 1080000, 1120000, 1160000, 1200000, 1240000, 1280000
    ]
expect:
  - { observe: compacts_at, worse: different, beyond: { percent: 15 } }
finding: { observe: compaction }
