// Exact sums of products of 32-bit words. A word is four signed bytes, and four terms of a byte share a word, so that
// one dot4I8Packed does four multiply-adds. 2¹⁴ a product and 4 products a place: an i32 holds under 2¹⁵ terms.

// Four terms of a quad of words, or the four bytes of those words with the terms packed into each.
struct Bytes { a: vec4u, b: vec4u, c: vec4u, d: vec4u }

// The sums of one word's products with a quad of words, by the power of 256 that they count.
alias Places = array<vec4i, 7>;

fn digits(words: vec4u) -> vec4u {
  return (words + 0x80808080u) ^ vec4u(0x80808080u);
}

fn byteOfTerms(terms: Bytes, place: u32) -> vec4u {
  let down = vec4u(place * 8u);
  let mask = vec4u(0xffu);
  return ((terms.a >> down) & mask) | (((terms.b >> down) & mask) << vec4u(8u)) |
    (((terms.c >> down) & mask) << vec4u(16u)) | ((terms.d >> down) << vec4u(24u));
}

fn bytesOf(a: vec4u, b: vec4u, c: vec4u, d: vec4u) -> Bytes {
  let terms = Bytes(digits(a), digits(b), digits(c), digits(d));
  return Bytes(byteOfTerms(terms, 0u), byteOfTerms(terms, 1u), byteOfTerms(terms, 2u), byteOfTerms(terms, 3u));
}

// The four bytes of one word of the quad.
fn laneOf(quad: Bytes, lane: u32) -> vec4u {
  return vec4u(quad.a[lane], quad.b[lane], quad.c[lane], quad.d[lane]);
}

fn dots(left: u32, right: vec4u) -> vec4i {
  return vec4i(
    dot4I8Packed(left, right.x), dot4I8Packed(left, right.y), dot4I8Packed(left, right.z), dot4I8Packed(left, right.w),
  );
}

fn addProducts(places: Places, left: vec4u, right: Bytes) -> Places {
  return Places(
    places[0] + dots(left.x, right.a),
    places[1] + dots(left.x, right.b) + dots(left.y, right.a),
    places[2] + dots(left.x, right.c) + dots(left.y, right.b) + dots(left.z, right.a),
    places[3] + dots(left.x, right.d) + dots(left.y, right.c) + dots(left.z, right.b) + dots(left.w, right.a),
    places[4] + dots(left.y, right.d) + dots(left.z, right.c) + dots(left.w, right.b),
    places[5] + dots(left.z, right.d) + dots(left.w, right.c),
    places[6] + dots(left.w, right.d),
  );
}

fn totalOf(places: Places, lane: u32) -> vec3u {
  var all = places;
  var sum = vec3u();
  for (var place = 0u; place < 7u; place++) { sum = add96(sum, shifted96(all[place][lane], place * 8u)); }
  return sum;
}
