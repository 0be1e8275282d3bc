package amd64

import (
	"github.com/mmcloughlin/avo/x86"

	"github.com/lanewise/lanewise/asm/internal/vec"
)

// table gives the instruction for an operation, by the width of its elements. Where one
// instruction serves several operations by an immediate, it is filed under the first.
type table map[vec.Op]byWidth

type byWidth map[int]instruction

// common holds what both targets have.
var common = table{
	vec.Add:       {8: of(x86.VPADDB), 16: of(x86.VPADDW), 32: of(x86.VPADDD), 64: of(x86.VPADDQ)},
	vec.Sub:       {8: of(x86.VPSUBB), 16: of(x86.VPSUBW), 32: of(x86.VPSUBD), 64: of(x86.VPSUBQ)},
	vec.Mul:       {16: of(x86.VPMULLW), 32: of(x86.VPMULLD)},
	vec.MulHiU:    {16: of(x86.VPMULHUW)},
	vec.MulWideU:  {64: of(x86.VPMULUDQ)},
	vec.MulWideS:  {64: of(x86.VPMULDQ)},
	vec.MinS:      {8: of(x86.VPMINSB), 16: of(x86.VPMINSW), 32: of(x86.VPMINSD)},
	vec.MinU:      {8: of(x86.VPMINUB), 16: of(x86.VPMINUW), 32: of(x86.VPMINUD)},
	vec.MaxS:      {8: of(x86.VPMAXSB), 16: of(x86.VPMAXSW), 32: of(x86.VPMAXSD)},
	vec.MaxU:      {8: of(x86.VPMAXUB), 16: of(x86.VPMAXUW), 32: of(x86.VPMAXUD)},
	vec.ShlImm:    {16: of(x86.VPSLLW), 32: of(x86.VPSLLD), 64: of(x86.VPSLLQ)},
	vec.ShrImm:    {16: of(x86.VPSRLW), 32: of(x86.VPSRLD), 64: of(x86.VPSRLQ)},
	vec.SarImm:    {16: of(x86.VPSRAW), 32: of(x86.VPSRAD)},
	vec.Shl:       {32: of(x86.VPSLLVD), 64: of(x86.VPSLLVQ)},
	vec.Shr:       {32: of(x86.VPSRLVD), 64: of(x86.VPSRLVQ)},
	vec.Sar:       {32: of(x86.VPSRAVD)},
	vec.AddSatS:   {8: of(x86.VPADDSB), 16: of(x86.VPADDSW)},
	vec.AddSatU:   {8: of(x86.VPADDUSB), 16: of(x86.VPADDUSW)},
	vec.SubSatS:   {8: of(x86.VPSUBSB), 16: of(x86.VPSUBSW)},
	vec.SubSatU:   {8: of(x86.VPSUBUSB), 16: of(x86.VPSUBUSW)},
	vec.AverageU:  {8: of(x86.VPAVGB), 16: of(x86.VPAVGW)},
	vec.DotPairs:  {32: of(x86.VPMADDWD)},
	vec.Distances: {64: of(x86.VPSADBW)},
	vec.FAdd:      {32: of(x86.VADDPS), 64: of(x86.VADDPD)},
	vec.FSub:      {32: of(x86.VSUBPS), 64: of(x86.VSUBPD)},
	vec.FMul:      {32: of(x86.VMULPS), 64: of(x86.VMULPD)},
	vec.FDiv:      {32: of(x86.VDIVPS), 64: of(x86.VDIVPD)},
	vec.FMA:       {32: of(x86.VFMADD213PS), 64: of(x86.VFMADD213PD)},
	vec.FSqrt:     {32: of(x86.VSQRTPS), 64: of(x86.VSQRTPD)},
	vec.FLesser:   {32: of(x86.VMINPS), 64: of(x86.VMINPD)},
	vec.FGreater:  {32: of(x86.VMAXPS), 64: of(x86.VMAXPD)},
	vec.FFromS:    {32: of(x86.VCVTDQ2PS)},
	vec.FToS:      {32: of(x86.VCVTTPS2DQ)},
	vec.Shuffle:   {8: of(x86.VPSHUFB)},
	vec.ZipLo:     {8: of(x86.VPUNPCKLBW), 16: of(x86.VPUNPCKLWD), 32: of(x86.VPUNPCKLDQ), 64: of(x86.VPUNPCKLQDQ)},
	vec.ZipHi:     {8: of(x86.VPUNPCKHBW), 16: of(x86.VPUNPCKHWD), 32: of(x86.VPUNPCKHDQ), 64: of(x86.VPUNPCKHQDQ)},
	vec.Permute:   {32: of(x86.VPERMD)},
	vec.FEq:       {32: of(x86.VCMPPS), 64: of(x86.VCMPPD)},
}

// onlyAVX2 holds what AVX-512 does otherwise.
var onlyAVX2 = table{
	vec.And:    {0: of(x86.VPAND)},
	vec.AndNot: {0: of(x86.VPANDN)},
	vec.Or:     {0: of(x86.VPOR)},
	vec.Xor:    {0: of(x86.VPXOR)},
	vec.Eq:     {8: of(x86.VPCMPEQB), 16: of(x86.VPCMPEQW), 32: of(x86.VPCMPEQD), 64: of(x86.VPCMPEQQ)},
	vec.LtS:    {8: of(x86.VPCMPGTB), 16: of(x86.VPCMPGTW), 32: of(x86.VPCMPGTD), 64: of(x86.VPCMPGTQ)},
	vec.FFloor: {32: of(x86.VROUNDPS), 64: of(x86.VROUNDPD)},
}

// onlyAVX512 holds what AVX2 lacks or does otherwise.
var onlyAVX512 = table{
	vec.And:          {0: of(x86.VPANDQ)},
	vec.AndNot:       {0: of(x86.VPANDNQ)},
	vec.Or:           {0: of(x86.VPORQ)},
	vec.Xor:          {0: of(x86.VPXORQ)},
	vec.Mul:          {64: of(x86.VPMULLQ)},
	vec.MinS:         {64: of(x86.VPMINSQ)},
	vec.MinU:         {64: of(x86.VPMINUQ)},
	vec.MaxS:         {64: of(x86.VPMAXSQ)},
	vec.MaxU:         {64: of(x86.VPMAXUQ)},
	vec.SarImm:       {64: of(x86.VPSRAQ)},
	vec.Shl:          {16: of(x86.VPSLLVW)},
	vec.Shr:          {16: of(x86.VPSRLVW)},
	vec.Sar:          {16: of(x86.VPSRAVW), 64: of(x86.VPSRAVQ)},
	vec.LeadingZeros: {32: of(x86.VPLZCNTD), 64: of(x86.VPLZCNTQ)},
	vec.LtS:          {8: of(x86.VPCMPB), 16: of(x86.VPCMPW), 32: of(x86.VPCMPD), 64: of(x86.VPCMPQ)},
	vec.LtU:          {8: of(x86.VPCMPUB), 16: of(x86.VPCMPUW), 32: of(x86.VPCMPUD), 64: of(x86.VPCMPUQ)},
	vec.Select:       {8: of(x86.VPBLENDMB), 16: of(x86.VPBLENDMW), 32: of(x86.VPBLENDMD), 64: of(x86.VPBLENDMQ)},
	vec.FFloor:       {32: of(x86.VRNDSCALEPS), 64: of(x86.VRNDSCALEPD)},
	vec.FFromS:       {64: of(x86.VCVTQQ2PD)},
	vec.FFromU:       {32: of(x86.VCVTUDQ2PS), 64: of(x86.VCVTUQQ2PD)},
	vec.FToS:         {64: of(x86.VCVTTPD2QQ)},
	vec.Permute:      {16: of(x86.VPERMW), 64: of(x86.VPERMQ)},
	vec.Permute2:     {16: of(x86.VPERMT2W), 32: of(x86.VPERMT2D)},
	vec.PermutePair:  {64: of(x86.VPERMI2Q)},
	vec.Compress:     {32: of(x86.VPCOMPRESSD_Z), 64: of(x86.VPCOMPRESSQ_Z)},
	vec.Expand:       {32: of(x86.VPEXPANDD_Z), 64: of(x86.VPEXPANDQ_Z)},
	vec.Gather:       {32: of(x86.VPGATHERDD), 64: of(x86.VPGATHERQQ)},
}

// onlyIceLake holds what Ice Lake and Zen 4 add to AVX-512.
var onlyIceLake = table{
	vec.OnesCount: {8: of(x86.VPOPCNTB), 16: of(x86.VPOPCNTW), 32: of(x86.VPOPCNTD), 64: of(x86.VPOPCNTQ)},
	vec.Permute:   {8: of(x86.VPERMB)},
	vec.Permute2:  {8: of(x86.VPERMT2B)},
	vec.Compress:  {8: of(x86.VPCOMPRESSB_Z), 16: of(x86.VPCOMPRESSW_Z)},
}

// maskLogic works on all 64 bits of a mask, of which those past the lanes are never used.
var maskLogic = map[vec.Op]instruction{
	vec.And: of(x86.KANDQ), vec.AndNot: of(x86.KANDNQ), vec.Or: of(x86.KORQ), vec.Xor: of(x86.KXORQ), vec.Not: of(x86.KNOTQ),
}

var (
	moveMask     = byWidth{8: of(x86.KMOVB), 16: of(x86.KMOVW), 32: of(x86.KMOVD), 64: of(x86.KMOVQ)}             // by lanes
	testMask     = byWidth{8: of(x86.KORTESTB), 16: of(x86.KORTESTW), 32: of(x86.KORTESTD), 64: of(x86.KORTESTQ)} // likewise
	joinMasks    = byWidth{16: of(x86.KUNPCKBW), 32: of(x86.KUNPCKWD), 64: of(x86.KUNPCKDQ)}                      // by the result's lanes
	moveSome     = byWidth{8: of(x86.VMOVDQU8), 16: of(x86.VMOVDQU16), 32: of(x86.VMOVDQU32), 64: of(x86.VMOVDQU64)}
	packSigned   = byWidth{16: of(x86.VPACKSSWB), 32: of(x86.VPACKSSDW)}
	packUnsigned = byWidth{16: of(x86.VPACKUSWB), 32: of(x86.VPACKUSDW)}
	moveOrZero   = byWidth{8: of(x86.VMOVDQU8_Z), 16: of(x86.VMOVDQU16_Z), 32: of(x86.VMOVDQU32_Z), 64: of(x86.VMOVDQU64_Z)}
	broadcast    = byWidth{8: of(x86.VPBROADCASTB), 16: of(x86.VPBROADCASTW), 32: of(x86.VPBROADCASTD), 64: of(x86.VPBROADCASTQ)}
	insert       = byWidth{8: of(x86.VPINSRB), 16: of(x86.VPINSRW), 32: of(x86.VPINSRD), 64: of(x86.VPINSRQ)}
)

// widths is the narrow and the wide element of a conversion.
type widths struct{ narrow, wide int }

var signExtend = map[widths]instruction{
	{8, 16}:  of(x86.VPMOVSXBW),
	{8, 32}:  of(x86.VPMOVSXBD),
	{8, 64}:  of(x86.VPMOVSXBQ),
	{16, 32}: of(x86.VPMOVSXWD),
	{16, 64}: of(x86.VPMOVSXWQ),
	{32, 64}: of(x86.VPMOVSXDQ),
}

var zeroExtend = map[widths]instruction{
	{8, 16}:  of(x86.VPMOVZXBW),
	{8, 32}:  of(x86.VPMOVZXBD),
	{8, 64}:  of(x86.VPMOVZXBQ),
	{16, 32}: of(x86.VPMOVZXWD),
	{16, 64}: of(x86.VPMOVZXWQ),
	{32, 64}: of(x86.VPMOVZXDQ),
}

// truncate is AVX-512 only.
var truncate = map[widths]instruction{
	{8, 16}:  of(x86.VPMOVWB),
	{8, 32}:  of(x86.VPMOVDB),
	{8, 64}:  of(x86.VPMOVQB),
	{16, 32}: of(x86.VPMOVDW),
	{16, 64}: of(x86.VPMOVQW),
	{32, 64}: of(x86.VPMOVQD),
}
