"""The intrinsic procedures of Fortran 2018, with the GNU ones and the old specific names."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import cast

from s2s.analysis.fortran.references import IntrinsicClass

# Each line is `type of the result: names(dummies) ...`. The type is a base with an optional
# kind; "=" is the first argument's; "~" is that, but real for complex; "+" is that of all the
# arguments combined; "special" is worked out in code. A `kind` argument overrides the kind.
_ELEMENTAL = """
=: acos,acosh,asin,asinh,atanh,cos,cosh,erf,erfc,erfc_scaled,exp,fraction,gamma,log,log10(x)
=: log_gamma,rrspacing,sin,sinh,spacing,sqrt,tan,tanh,bessel_j0,bessel_j1,bessel_y0,bessel_y1(x)
=: sind,cosd,tand,asind,acosd,cotan,cotand,sinpi,cospi,tanpi,asinpi,acospi(x) conjg(z)
=: atan,atand,atanpi,atan2,atan2d,atan2pi(y,x) hypot(x,y) aint,anint(a,kind) sign(a,b)
=: nearest(x,s) scale,set_exponent(x,i) adjustl,adjustr(string) not(i) ibclr,ibset(i,pos)
=: ibits(i,pos,len) ishft,shifta,shiftl,shiftr,lshift,rshift(i,shift) ishftc(i,shift,size)
=: merge(tsource,fsource,mask)
+: dim(x,y) mod,modulo(a,p) max,min(a1,a2) iand,ieor,ior,and,or,xor(i,j) merge_bits(i,j,mask)
+: dshiftl,dshiftr(i,j,shift)
~: abs(a) aimag(z)
special: real(a,kind) bessel_jn,bessel_yn(n,x)
real8: dble(a) dprod(x,y)
complex: cmplx(x,y,kind)
complex8: dcmplx(x,y)
special: complex(x,y)
integer: int,nint,ceiling,floor(a,kind) exponent(x) iachar,ichar(c,kind) len_trim(string,kind)
integer: index(string,substring,back,kind) scan,verify(string,set,back,kind) maskl,maskr(i,kind)
integer: leadz,trailz,popcnt,poppar(i) image_status(image,team) lnblnk(string)
integer2: int2(a)
integer8: int8(a)
logical: logical(l,kind) btest(i,pos) bge,bgt,ble,blt(i,j) lge,lgt,lle,llt(string_a,string_b)
logical: is_iostat_end,is_iostat_eor(i) isnan(x) out_of_range(x,mold,round)
character: achar,char(i,kind)
"""
_INQUIRY = """
=: epsilon,huge,tiny(x) bit_size(i)
character: new_line(a)
integer: size,lbound,ubound(array,dim,kind) shape(source,kind) len(string,kind) rank(a)
integer: kind,digits,maxexponent,minexponent,precision,radix,range(x) storage_size(a,kind)
integer: lcobound,ucobound(coarray,dim,kind) coshape(coarray,kind)
integer8: sizeof,c_sizeof,loc(x)
logical: allocated(array,scalar) associated(pointer,target) present(a) is_contiguous(array)
logical: extends_type_of(a,mold) same_type_as(a,b)
"""
_TRANSFORMATIONAL = """
=: sum,product,maxval,minval,iall,iany,iparity(array,dim,mask) norm2(x,dim)
=: all,any,parity(mask,dim) cshift(array,shift,dim) eoshift(array,shift,boundary,dim)
=: pack(array,mask,vector) unpack(vector,mask,field) reshape(source,shape,pad,order)
=: spread(source,dim,ncopies) transpose(matrix) repeat(string,ncopies) trim(string)
=: reduce(array,operation,dim,mask,identity,ordered)
+: dot_product(vector_a,vector_b) matmul(matrix_a,matrix_b)
special: transfer(source,mold,size) null(mold)
integer: count(mask,dim,kind) maxloc,minloc(array,dim,mask,kind,back)
integer: findloc(array,value,dim,mask,kind,back) selected_int_kind(r) selected_char_kind(name)
integer: selected_real_kind(p,r,radix) selected_logical_kind(bits) command_argument_count()
integer: num_images(team) this_image(coarray,dim,team) image_index(coarray,sub,team)
integer: team_number(team) failed_images,stopped_images(team,kind)
derived: get_team(level)
"""
_IMPURE = """
real: rand,ran(flag) etime,dtime(values) second() secnds(x)
integer: irand(flag) iargc,time,mclock,getpid,getuid,getgid,ierrno() system(command)
integer: hostnm,getcwd,chdir,unlink(name) access(name,mode)
integer8: time8,mclock8() malloc(size)
logical: isatty(unit)
"""
# generic: specific names, each with the type of its result if that is not the generic's
_SPECIFIC = """
abs: iabs dabs cabs cdabs zabs; sqrt: dsqrt csqrt cdsqrt zsqrt; exp: dexp cexp cdexp zexp
log: alog dlog clog cdlog zlog; log10: alog10 dlog10; sin: dsin csin cdsin zsin
cos: dcos ccos cdcos zcos; tan: dtan; asin: dasin; acos: dacos; atan: datan; atan2: datan2
sinh: dsinh; cosh: dcosh; tanh: dtanh; asinh: dasinh; acosh: dacosh; atanh: datanh
erf: derf; erfc: derfc; gamma: dgamma; log_gamma: lgamma algama dlgama; conjg: dconjg
aimag: dimag imag imagpart; aint: dint; anint: dnint; nint: idnint; int: ifix idint
real: float sngl realpart dreal dfloat=real8; sign: isign dsign; dim: idim ddim; mod: amod dmod
max: max0 amax1 dmax1 amax0=real max1=integer; min: min0 amin1 dmin1 amin0=real min1=integer
sind: dsind; cosd: dcosd; tand: dtand; bessel_j0: besj0 dbesj0; bessel_j1: besj1 dbesj1
bessel_y0: besy0 dbesy0; bessel_y1: besy1 dbesy1; bessel_jn: besjn dbesjn; bessel_yn: besyn dbesyn
"""
# A dummy that the subroutine may write has a star.
_SUBROUTINES = """
cpu_time(time*) date_and_time(date*,time*,zone*,values*) system_clock(count*,count_rate*,count_max*)
random_number(harvest*) random_seed(size*,put,get*) random_init(repeatable,image_distinct)
move_alloc(from*,to*,stat*,errmsg*) mvbits(from,frompos,len,to*,topos)
execute_command_line(command,wait,exitstat*,cmdstat*,cmdmsg*)
get_command(command*,length*,status*,errmsg*)
get_command_argument(number,value*,length*,status*,errmsg*)
get_environment_variable(name,value*,length*,status*,trim_name,errmsg*)
atomic_define,atomic_add,atomic_and,atomic_or,atomic_xor(atom*,value,stat*)
atomic_ref(value*,atom,stat*) atomic_cas(atom*,old*,compare,new,stat*)
atomic_fetch_add,atomic_fetch_and,atomic_fetch_or,atomic_fetch_xor(atom*,value,old*,stat*)
co_sum,co_min,co_max(a*,result_image,stat*,errmsg*) co_broadcast(a*,source_image,stat*,errmsg*)
co_reduce(a*,operation,result_image,stat*,errmsg*) event_query(event,count*,stat*)
abort,backtrace() exit(status) flush(unit) sleep(seconds) srand(seed) getarg(pos,value*)
getenv(name,value*) system(command,status*) etime,dtime(values*,time*) free(ptr)
"""


@dataclass(frozen=True)
class IntrinsicFunction:
    name: str  # the generic name
    category: IntrinsicClass
    dummies: tuple[str, ...]
    result: str


@dataclass(frozen=True)
class Subroutine:
    name: str
    dummies: tuple[str, ...]
    writes: frozenset[str]


def _signatures(text: str) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (name, tuple(filter(None, dummies.split(","))))
        for names, dummies in re.findall(r"([\w,]+)\((.*?)\)", text)
        for name in names.split(",")
    ]


def _functions() -> dict[str, IntrinsicFunction]:
    functions = {}
    classes = "elemental", "inquiry", "transformational", "impure"
    tables = _ELEMENTAL, _INQUIRY, _TRANSFORMATIONAL, _IMPURE
    for category, table in zip(classes, tables, strict=True):
        for line in table.strip().splitlines():
            result, _, signatures = line.partition(":")
            for name, dummies in _signatures(signatures):
                functions[name] = IntrinsicFunction(
                    name, cast(IntrinsicClass, category), dummies, result
                )
    for name, specifics in re.findall(r"(\w+):([^;\n]*)", _SPECIFIC):
        generic = functions[name]
        for specific, result in re.findall(r"(\w+)=?(\w*)", specifics):
            functions[specific] = IntrinsicFunction(
                name, "elemental", generic.dummies, result or generic.result
            )
    return functions


FUNCTIONS = _functions()
SUBROUTINES = {
    name: Subroutine(
        name,
        tuple(each.rstrip("*") for each in dummies),
        frozenset(each[:-1] for each in dummies if each.endswith("*")),
    )
    for name, dummies in _signatures(_SUBROUTINES)
}
