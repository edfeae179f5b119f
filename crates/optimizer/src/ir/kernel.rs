//! The methods of the class library that a function of the VM stands in for, with the same arguments.

use serde::{Deserialize, Serialize};

/// What a kernel may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    /// Nothing.
    Nothing,
    /// The elements of arrays. It may also make an array of primitives.
    Arrays,
    /// Fields too.
    Fields,
}

macro_rules! kernels {
    ($($class:literal { $($kernel:ident: $name:pat, $descriptor:pat => $writes:ident;)* })*) => {
        /// A method that Rust does faster. They are internal to the JDK, so each is bound by its descriptor too.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kernel {
            $($(#[doc = concat!("`", $class, ".", stringify!($name), "`.")] $kernel,)*)*
        }

        impl Kernel {
            /// The kernel for a method of a class that the boot loader defines.
            pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
                match class {
                    $($class => match (name, descriptor) {
                        $(($name, $descriptor) => Some(Kernel::$kernel),)*
                        _ => None,
                    },)*
                    _ => None,
                }
            }

            /// What it may change.
            pub fn writes(self) -> Writes {
                match self {
                    $($(Kernel::$kernel => Writes::$writes,)*)*
                }
            }
        }
    };
}

kernels! {
    "java/lang/StringLatin1" {
        CompareLatin1: "compareTo", "([B[B)I" => Nothing;
        FindLatin1: "indexOf", "([BI[BII)I" => Nothing;
    }
    "java/lang/StringUTF16" {
        CompareUtf16: "compareTo", "([B[B)I" => Nothing;
        FindUtf16: "indexOf", "([BI[BII)I" => Nothing;
        FindLatin1InUtf16: "indexOfLatin1", "([BI[BII)I" => Nothing;
        FindChar: "indexOfChar", "([BIII)I" => Nothing;
        Utf16ToChars: "getChars", "([BII[CI)V" => Arrays;
        CharsToUtf16: "toBytes", "([CII)[B" => Arrays;
    }
    "java/util/Arrays" {
        Fill: "fill", "([ZZ)V" | "([BB)V" | "([CC)V" | "([SS)V" | "([II)V" | "([JJ)V" => Arrays;
        FillRange: "fill", "([ZIIZ)V" | "([BIIB)V" | "([CIIC)V" | "([SIIS)V" | "([IIII)V" | "([JIIJ)V" => Arrays;
    }
    "java/util/DualPivotQuicksort" {
        SortInts: "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[IIII)V" => Arrays;
        SortLongs: "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[JIII)V" => Arrays;
        SortFloats: "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[FIII)V" => Arrays;
        SortDoubles: "sort", "(Ljava/util/DualPivotQuicksort$Sorter;[DIII)V" => Arrays;
    }

    "java/math/BigInteger" {
        Add: "add", "([I[I)[I" => Arrays;
        Subtract: "subtract", "([I[I)[I" => Arrays;
        Multiply: "implMultiplyToLen", "([II[II[I)[I" => Arrays;
        Square: "implSquareToLen", "([II[II)[I" => Arrays;
        MontgomeryMultiply: "implMontgomeryMultiply", "([I[I[IIJ[I)[I" => Arrays;
        MontgomerySquare: "implMontgomerySquare", "([I[IIJ[I)[I" => Arrays;
        AddMultiple: "implMulAdd", "([I[IIII)I" => Arrays;
        ShiftLeft: "shiftLeftImplWorker", "([I[IIII)V" => Arrays;
        ShiftRight: "shiftRightImplWorker", "([I[IIII)V" => Arrays;
    }
    "java/math/MutableBigInteger" {
        SubtractMultiple: "mulsub", "([I[IIII)I" => Arrays;
        DivideByWord: "divideOneWord", "(ILjava/math/MutableBigInteger;)I" => Fields;
    }
    "sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256" {
        MultiplyP256: "mult", "([J[J[J)V" => Arrays;
    }

    "java/util/Base64$Encoder" { EncodeBase64: "encodeBlock", "([BII[BIZ)V" => Arrays; }
    "java/util/Base64$Decoder" { DecodeBase64: "decodeBlock", "([BII[BIZZ)I" => Arrays; }
    "java/util/zip/Adler32" {
        Adler32: "updateBytes", "(I[BII)I" => Nothing;
        Adler32OfMemory: "updateByteBuffer", "(IJII)I" => Nothing;
    }
    "java/util/zip/CRC32" {
        Crc32: "updateBytes0", "(I[BII)I" => Nothing;
        Crc32OfByte: "update", "(II)I" => Nothing;
        Crc32OfMemory: "updateByteBuffer0", "(IJII)I" => Nothing;
    }
    "java/util/zip/CRC32C" {
        Crc32c: "updateBytes", "(I[BII)I" => Nothing;
        Crc32cOfMemory: "updateDirectByteBuffer", "(IJII)I" => Nothing;
    }

    "sun/security/provider/DigestBase" { DigestBlocks: "implCompressMultiBlock0", "([BII)I" => Arrays; }
    "sun/security/provider/MD5" { Md5: "implCompress0", "([BI)V" => Arrays; }
    "sun/security/provider/SHA" { Sha1: "implCompress0", "([BI)V" => Arrays; }
    "sun/security/provider/SHA2" { Sha256: "implCompress0", "([BI)V" => Arrays; }
    "sun/security/provider/SHA5" { Sha512: "implCompress0", "([BI)V" => Arrays; }
    "sun/security/provider/SHA3" {
        Sha3: "implCompress0", "([BI)V" => Arrays;
        Keccak: "keccak", "([J)V" => Arrays;
    }

    "com/sun/crypto/provider/AESCrypt" {
        EncryptBlock: "implEncryptBlock", "([BI[BI)V" => Arrays;
        DecryptBlock: "implDecryptBlock", "([BI[BI)V" => Arrays;
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        EncryptEcb: "implECBEncrypt", "([BII[BI)I" => Arrays;
        DecryptEcb: "implECBDecrypt", "([BII[BI)I" => Arrays;
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        EncryptCbc: "implEncrypt", "([BII[BI)I" => Arrays;
        DecryptCbc: "implDecrypt", "([BII[BI)I" => Arrays;
    }
    "com/sun/crypto/provider/CounterMode" { Ctr: "implCrypt", "([BII[BI)I" => Fields; }
    "com/sun/crypto/provider/GHASH" { Ghash: "processBlocks", "([BII[J[J)V" => Arrays; }
    "com/sun/crypto/provider/ChaCha20Cipher" {
        ChaCha20: "implChaCha20Block", "([I[B)I" => Arrays;
        Xor: "xor", "([BI[BI[BII)V" => Arrays;
    }
    "com/sun/crypto/provider/Poly1305" { Poly1305: "processMultipleBlocks", "([BII[J[J)V" => Arrays; }
}
